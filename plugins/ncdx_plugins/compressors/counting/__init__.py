"""Count-based PPM, shared by `ppm` and `ppm2d`; docs/compressors.md derives it."""
