"""How far a transform moves an image."""
