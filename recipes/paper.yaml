# Larrat and Sales 2025, as closely as our recordings allow. See docs/paper.md.
ingest:
  leave_out: [esc10, outside]
  videos_per_label: 10
  validation_share: 0.25
replicate:
  per_sensor: 200
extract:
  features: paper
fuse:
  for_training: 0
  for_scoring: 0
split:
  by: sample
