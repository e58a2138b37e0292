"""The feature cache and the training loop."""
