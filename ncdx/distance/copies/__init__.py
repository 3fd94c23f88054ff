"""Which items are copies of one another."""
