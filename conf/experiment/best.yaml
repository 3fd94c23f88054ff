# @package _global_
# The recommended pipeline: the default distance (ppm2d for images) under an SVM.
defaults:
  - override /classifier: svm
