# ppm2d for images when no scan or tree is named either, and otherwise ppm.
name: null
