# @package _global_
# The future work of Mortensen et al.: NCD against the strength of each intensity transform.
defaults:
  - override /study: invariance
  - override /dataset: photos
study:
  transforms: [original, intensity_shift, contrast, noise, watermark, blur, scaling, jpeg]
  curves: [intensity_shift, contrast, noise, watermark, blur, scaling, jpeg]
arms:
  - [compressor=bzip2, "linearizer=row,hilbert"]
  - [compressor=ppm2d]
