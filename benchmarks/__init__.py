"""Every figure in the docs comes from here. Each module prints Markdown tables."""
