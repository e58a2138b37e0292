"""A rendered site with known truth."""
