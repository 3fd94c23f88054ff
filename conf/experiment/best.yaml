# @package _global_
# The recommended pipeline: an SVM on the default distance. For images that is ppm2d, whose
# preset is then chosen inside each training fold.
defaults:
  - override /classifier: svm
compressor:
  preset: auto
