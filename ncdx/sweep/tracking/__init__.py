"""MLflow: where its store is, writing sweeps to it, and reading them back."""
