"""What can be asked of a set of items: classification, invariance, retrieval and more."""
