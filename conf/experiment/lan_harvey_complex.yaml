# @package _global_
# Lan and Harvey, section 4. ppmd of order 16 stands in for PPM*.
defaults:
  - override /dataset: scenes
  - override /linearizer: column
arms:
  - [compressor=ppmd, compressor.order=16, "tree=none,sieve", tree.bins=5000, "classifier=knn,svm"]
  - [compressor=ppm, "tree=none,sieve", tree.bins=5000, "classifier=knn,svm"]
