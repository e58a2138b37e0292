"""Timed futures from a track's history."""
