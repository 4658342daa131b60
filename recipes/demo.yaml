# Small enough to run on the simulated corpus in about three minutes.
simulate: {sound: 280, radar: 160}
# Without pretrained weights, so that it needs no hub.
pretrain:
  backbone: null
  verifier: null
  portraits: 1200
  steps: {backbone: 60, sound: 40}
compose:
  scenes: 16
fuse:
  for_scoring: 6
  long_scenes: 10
train:
  steps: {objectness: 100, track: 100, sound: 40, radar: 60, fusion: 30}
  batch: 32
robustness:
  clips_per_class: 1
  drones: 1
  seconds: 4
