"""The error rate of a classifier."""
