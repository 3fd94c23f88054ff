# @package _global_
# Lan and Harvey, section 4.
defaults:
  - override /dataset: scenes
  - override /linearizer: column
preprocess:
  color: false
arms:
  - [compressor=ppmstar, "tree=none,sieve", tree.bins=5000, "classifier=knn,svm"]
  - [compressor=ppm, "tree=none,sieve", tree.bins=5000, "classifier=knn,svm"]
