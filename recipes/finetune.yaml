# Adapts the shipped model to data/own. See docs/own-data.md.
ingest:
  public: false
  allow_single_scene: true
  validation_share: 0
simulate: {sound: 700, radar: 400}
compose:
  scenes: 96
fuse:
  for_training: 300
  for_scoring: 10
train:
  start_from: shipped
  steps: {detector: 100, track: 100, sound: 80, radar: 100, fusion: 20}
  learning_rate: 0.0005
robustness:
  clips_per_class: 0
  drones: 0
