# @package _global_
# Lan and Harvey, section 5: whole sieve strings against the substrings that masks pick out.
defaults:
  - override /dataset: scenes
  - override /cv: loo
preprocess:
  color: false
arms:
  - [compressor=ppmstar, tree=sieve, tree.bins=5000, "tree.substring=false,true", "classifier=knn,svm"]
  - [compressor=ppm, tree=sieve, tree.bins=5000, "tree.substring=false,true", "classifier=knn,svm"]
  - [tree=sieve, tree.bins=5000, "tree.substring=false,true", classifier=histogram]
