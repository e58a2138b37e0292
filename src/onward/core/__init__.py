"""Plain data: tracks, cameras, sites, geometry and errors."""
