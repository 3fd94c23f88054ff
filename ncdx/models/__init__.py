"""Fit a classifier, apply it, save it."""
