"""How well an item's neighbours share its label."""
