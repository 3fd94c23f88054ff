"""Plans, runs and records: from command-line keys to stored results."""
