"""Huang et al. (2016) as published, and re-creations of its two baselines."""
