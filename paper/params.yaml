# Larrat and Sales 2025, as closely as our recordings allow. docs/paper.md explains each parameter.
seed: 0
classes: [airplane, background, bird, drone, helicopter]
ingest:
  leave_out: [esc10, outside]
  videos_per_label: 10
  across_scenes: false
  validation_share: 0.25
per_sensor: 200
split_by: sample
train:
  pool: 20
  epochs: 100
  batch: 8
  learning_rate: 0.0001
evaluate:
  resamples: 1000
kl:
  bins: 100
  smoothing: 1.0e-10
pool_for_splits: 50
