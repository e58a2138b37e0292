"""Devices, the cluster, the feature cache and the training loop."""
