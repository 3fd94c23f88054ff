"""`aligned`: a conditional code for images. It is NumPy and Pillow alone, so nothing compiles."""
