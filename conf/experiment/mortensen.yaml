# @package _global_
# Tables 1 and 2 of Mortensen et al., with their conventions.
defaults:
  - override /study: invariance
  - override /dataset: photos
preprocess:
  grey: mortensen
study:
  unequal_heights: blank
  anova: strings
arms:
  - [compressor=bzip2, linearizer=row]
  - [compressor=bzip2, linearizer=column, linearizer.upward=true]
  - [compressor=bzip2, linearizer=hilbert, linearizer.size=128]
  - [compressor=bzip2, linearizer=scpo, linearizer.scale=0.5916]  # 35% of the pixels
  - [compressor=jpeg_lossless]
