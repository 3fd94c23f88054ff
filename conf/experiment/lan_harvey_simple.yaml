# @package _global_
# Lan and Harvey, sections 2 and 3, and Fig. 7 (top).
defaults:
  - override /dataset: scenes
  - override /linearizer: column
  - override /cv: loo
dataset:
  background: simple
preprocess:
  color: false
arms:
  - [compressor=ppmstar, "tree=none,sieve", tree.bins=1000, "classifier=knn,svm"]
  - [compressor=ppm, "tree=none,sieve", tree.bins=1000, "classifier=knn,svm"]
  - [compressor=ppmstar, "preprocess.steps=[equalize]"]
  - [compressor=ppm, "preprocess.steps=[equalize]"]
  - [classifier=histogram, classifier.bins=50, "preprocess.steps=[],[equalize]"]
