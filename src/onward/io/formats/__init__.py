"""One reader for each track format."""
