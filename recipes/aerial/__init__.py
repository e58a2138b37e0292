"""Synthetic traffic seen from straight above, for training the bundled path model."""
