"""Trees and flat clusters of the items."""
