# docs/pipeline.md explains each parameter.
seed: 0
classes: [airplane, background, bird, drone, helicopter]

ingest:
  public: true
  folds: 3
  validation_share: 0.08
  predictions: false
  leave_out: []
  videos_per_label: null
  across_scenes: false

replicate:
  per_sensor: null

extract:
  features: objects
  sensors:
    audio: {pre_emphasis: 0.93}
    camera: {short_side: 2160, tracks: 64, noise_floor: 1.0}
    radar: {trend_degree: 6}

simulate:
  sound: 12000
  radar: 3000

pretrain:
  backbone: timm/mobilenetv4_conv_small.e2400_r224_in1k
  portraits: 90000
  steps: {backbone: 3600, sound: 2700}

compose:
  scenes: 1800

fuse:
  for_training: 2500
  for_scoring: 50

split:
  by: scene
  only_fold: null

train:
  steps: {detector: 1000, track: 900, sound: 300, radar: 400, fusion: 300}
  batch: 64
  learning_rate: 0.004
  augment: true
  motion: true

paper:
  pool: 20
  epochs: 100
  batch: 8
  learning_rate: 0.0001

evaluate:
  resamples: 1000

kl:
  bins: 100
  smoothing: 1.0e-10

robustness:
  clips_per_class: 9
  drones: 18
  seconds: 6
