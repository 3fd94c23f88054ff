"""From command-line keys and YAML to typed settings."""
