"""Protocols that fit and compare methods."""
