"""Whether two crops show the same object."""
