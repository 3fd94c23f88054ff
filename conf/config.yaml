# The options of each axis, and their parameters, come from the plugins: see `ncdx plugins`.
defaults:
  - study: classification
  - dataset: textures
  - preprocess: preprocess
  - metric: ncd
  - compressor: default
  - linearizer: default
  - tree: none
  - combiner: concat
  - distance: distance
  - classifier: knn
  - cv: kfold
  - engine: local
  - cache: cache
  - output: output
  - _self_
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
# In cross-validation, what bin edges and mean histograms are fitted on: all, or train.
fit_on: all
# A preset's jobs, each a list of overrides.
arms: []

hydra:
  # Unless one is set, each run makes a folder in output.dir.
  run: {dir: ""}
  sweep: {dir: "", subdir: ""}
  output_subdir: null
  help:
    app_name: ncdx run
    template: |
      usage: ncdx run [key=value ...] [--json] [--dry-run] [--plugin FILE.py] [Hydra's flags]
             ncdx run --repeat FOLDER [key=value ...]

      Runs one experiment, or a sweep when a value has commas:
        ncdx run compressor=ppm linearizer=row,hilbert dataset.path=FOLDER

      `ncdx plugins` explains each parameter, and `ncdx run --hydra-help` lists Hydra's flags.

      == Options ==
      $APP_CONFIG_GROUPS
      == Settings ==
      $CONFIG
