# @package _global_
# The recommended pipeline: an SVM on the default distance. For images that is ppm2d
# with its codebook models, each of which gets a weight inside each training fold.
defaults:
  - override /classifier: svm
compressor:
  preset: words
