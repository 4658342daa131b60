# docs/pipeline.md explains each parameter.
seed: 0
classes: [airplane, background, bird, drone, helicopter]

ingest:
  public: true
  folds: 3
  validation_share: 0.08
  predictions: false
  leave_out: []

replicate:
  balance: true
  background_sounds: 4

extract:
  sensors:
    audio: {pre_emphasis: 0.93}
    camera: {short_side: 2160, tracks: 64, noise_floor: 1.0}
    radar: {trend_degree: 6}

simulate:
  sound: 12000
  radar: 3000

pretrain:
  backbone: timm/mobilenetv4_conv_small.e2400_r224_in1k
  verifier:
    repository: google/siglip-base-patch16-224
    revision: 7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed
    sha256: 2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8
    megabytes: 813
  views: 80
  portraits: 90000
  steps: {backbone: 3600, sound: 2700}

compose:
  scenes: 1800

fuse:
  for_scoring: 50
  long_scenes: 300

split:
  only_fold: null

train:
  encoders: {camera: two_heads, audio: harmonics, radar: doppler}
  steps: {objectness: 1000, track: 900, sound: 300, radar: 400, fusion: 1000}
  batch: 64
  learning_rate: 0.004
  augment: true
  motion: true
  attends: [time, neighbours, sensors]

decide:
  end: 0.4
  linger_s: 6
  together_s: 2
  false_alarm: 1
  false_drone: 3

evaluate:
  resamples: 1000

kl:
  bins: 100
  smoothing: 1.0e-10

robustness:
  clips_per_class: 9
  drones: 18
  seconds: 6
