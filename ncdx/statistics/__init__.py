"""Intervals and significance tests. Nothing here knows about compression."""
