# @package _global_
# Lan and Harvey, sections 2 and 3, and Fig. 7 (top). ppmd of order 16 stands in for PPM*.
defaults:
  - override /dataset: scenes
  - override /linearizer: column
  - override /cv: loo
dataset:
  background: simple
arms:
  - [compressor=ppmd, compressor.order=16, "tree=none,sieve", "classifier=knn,svm"]
  - [compressor=ppm, "tree=none,sieve", "classifier=knn,svm"]
  - [compressor=ppmd, compressor.order=16, "preprocess.steps=[equalize]"]
  - [compressor=ppm, "preprocess.steps=[equalize]"]
  - [classifier=histogram, classifier.bins=50, "preprocess.steps=[],[equalize]"]
