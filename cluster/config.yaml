# Settings for the Snakefile. As they stand they score the demo, in a copy of `clift examples`.
command: shap # or predict or ism
models: # several are folds, unless they are written NAME=PATH
  - demo/model.h5
genome: demo/genome.fa
regions: demo/peaks.bed
options: [--bigwig]
output: sharded
shards: 4
threads: 8 # for each shard
clift: clift # the program
