# docs/pipeline.md explains the stages. A test holds their dependencies against their imports.
# Nothing made from the radar traces is cached, so `dvc push` cannot send it: they have no licence.
# DVC cannot vary `cache` within a `foreach`, which is why radar has stages of its own.
vars:
  # So that an experiment's copy of the project runs its own source.
  - python: PYTHONPATH=src python
  - sensors:
      camera:
        front_end: video
        start: artifacts/corpus/camera/backbone.onnx
        steps: [objectness, track]
      audio:
        front_end: sound
        start: artifacts/sound.pt
        steps: [sound, sound]

stages:
  download:
    desc: Get the public recordings
    cmd: ${python} stages/download.py
    deps: [stages/download.py, data]
    params: [ingest.public, ingest.leave_out]
    outs:
      - artifacts/downloaded: {cache: false}

  ingest:
    desc: Check the recordings, and give each a scene, a fold and its labels
    cmd: ${python} stages/ingest.py
    deps:
      - stages/ingest.py
      - requirements/data
      - src/skyfuse/pipeline/ingest
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/labels
      - src/skyfuse/output
      - src/skyfuse/read
      - src/skyfuse/sensors
      - data/raw
      - data/own
      - data/catalogue.csv
      - data/downloads.csv
      - data/outside.csv
      - artifacts/downloaded
    params: [classes, ingest]
    outs: [artifacts/manifest.csv, artifacts/labels.csv]

  replicate:
    desc: Repeat recordings, to set how often training draws each class
    cmd: ${python} stages/replicate.py
    deps:
      - stages/replicate.py
      - requirements/data
      - src/skyfuse/pipeline/sampling
      - src/skyfuse/pipeline/corpus
      - artifacts/manifest.csv
    params: [replicate]
    outs: [artifacts/samples.csv]

  extract:
    foreach: ${sensors}
    do:
      desc: Find tracks or measure spectra, once a recording
      cmd: ${python} stages/extract.py ${key}
      deps:
        - stages/extract.py
        - requirements/data
        - src/skyfuse/pipeline/extraction
        - src/skyfuse/pipeline/corpus
        - src/skyfuse/pipeline/simulate/conditions.py
        - src/skyfuse/pipeline/simulate/pictures
        - src/skyfuse/pipeline/simulate/scenes
        - src/skyfuse/labels
        - src/skyfuse/read
        - src/skyfuse/sensors/common
        - src/skyfuse/sensors/${item.front_end}
        - artifacts/manifest.csv
        - artifacts/labels.csv
      params: [classes, "extract.sensors.${key}"]
      outs: ["artifacts/features/${key}"]

  extract_radar:
    desc: Measure Doppler spectra, once a recording
    cmd: ${python} stages/extract.py radar
    deps:
      - stages/extract.py
      - requirements/data
      - src/skyfuse/pipeline/extraction
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/simulate/conditions.py
      - src/skyfuse/pipeline/simulate/pictures
      - src/skyfuse/pipeline/simulate/scenes
      - src/skyfuse/labels
      - src/skyfuse/read
      - src/skyfuse/sensors
      - artifacts/manifest.csv
      - artifacts/labels.csv
    params: [classes, extract.sensors.radar]
    outs:
      - artifacts/features/radar: {cache: false}

  normalize:
    foreach: ${sensors}
    do:
      desc: Scale the features, so that gain and exposure make no difference
      cmd: ${python} stages/normalize.py ${key}
      deps:
        - stages/normalize.py
        - requirements/data
        - src/skyfuse/pipeline/normalization
        - src/skyfuse/pipeline/corpus
        - src/skyfuse/sensors/common
        - src/skyfuse/sensors/${item.front_end}
        - artifacts/features/${key}
      params: ["extract.sensors.${key}"]
      outs: ["artifacts/normalized/${key}"]

  normalize_radar:
    desc: Scale the Doppler spectra
    cmd: ${python} stages/normalize.py radar
    deps:
      - stages/normalize.py
      - requirements/data
      - src/skyfuse/pipeline/normalization
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/sensors
      - artifacts/features/radar
    params: [extract.sensors.radar]
    outs:
      - artifacts/normalized/radar: {cache: false}

  compose:
    desc: Send drawn targets and clutter over real and drawn backdrops, to train on
    cmd: ${python} stages/compose.py
    deps:
      - stages/compose.py
      - requirements/data
      - src/skyfuse/pipeline/composing
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/simulate/conditions.py
      - src/skyfuse/pipeline/simulate/pictures
      - src/skyfuse/pipeline/simulate/scenes
      - src/skyfuse/labels
      - src/skyfuse/read
      - src/skyfuse/sensors/common
      - src/skyfuse/sensors/video
      - data/raw
      - data/outside.csv
      - artifacts/manifest.csv
    params: [seed, classes, ingest.public, ingest.leave_out, extract.sensors.camera, compose]
    outs: [artifacts/composed]

  pretrain_backbone:
    desc: Tune the backbone on drawn pictures alone
    cmd: ${python} stages/pretrain_backbone.py
    deps:
      - stages/pretrain_backbone.py
      - requirements/data
      - requirements/network
      - src/skyfuse/pipeline/backbone
      - src/skyfuse/pipeline/learning
      - src/skyfuse/pipeline/simulate/pictures
      - src/skyfuse/sensors/common
      - src/skyfuse/sensors/video/records.py
      - src/skyfuse/sensors/video/settings.py
    params: [seed, pretrain.backbone, pretrain.portraits, pretrain.steps.backbone]
    outs: [artifacts/backbone.onnx]

  pretrain_verifier:
    desc: Make the verifier's head from texts and drawn pictures alone
    cmd: ${python} stages/pretrain_verifier.py
    deps:
      - stages/pretrain_verifier.py
      - requirements/data
      - requirements/network
      - src/skyfuse/pipeline/verifier
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/simulate/pictures
      - src/skyfuse/engine/archives.py
      - src/skyfuse/engine/graph.py
      - src/skyfuse/engine/verifier
      - src/skyfuse/sensors/common
      - src/skyfuse/sensors/video/records.py
      - src/skyfuse/sensors/video/settings.py
    params: [seed, classes, pretrain.verifier, pretrain.views]
    outs: [artifacts/verifier]

  embed:
    desc: Have the backbone describe every track, real and composed
    cmd: ${python} stages/embed.py
    deps:
      - stages/embed.py
      - requirements/data
      - requirements/network
      - src/skyfuse/pipeline/normalization
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/engine/graph.py
      - src/skyfuse/sensors/common
      - src/skyfuse/sensors/video
      - artifacts/normalized/camera
      - artifacts/composed
      - artifacts/backbone.onnx
    outs: [artifacts/embedded]

  simulate:
    foreach:
      audio: {kind: sound, code: sounds}
      radar: {kind: radar, code: radar.py}
    do:
      desc: Simulate sounds or radar returns to train on
      cmd: ${python} stages/simulate.py ${key}
      deps:
        - stages/simulate.py
        - requirements/data
        - src/skyfuse/pipeline/corpus
        - src/skyfuse/pipeline/simulate/spectra.py
        - src/skyfuse/pipeline/simulate/${item.code}
        - src/skyfuse/read
        - src/skyfuse/sensors/common
        - src/skyfuse/sensors/${item.kind}
      params: [seed, classes, "extract.sensors.${key}", "simulate.${item.kind}"]
      outs: ["artifacts/simulated/${key}"]

  pretrain_sound:
    desc: Train the sound encoder on simulated sounds alone
    cmd: ${python} stages/pretrain_sound.py
    deps:
      - stages/pretrain_sound.py
      - requirements/data
      - requirements/network
      - src/skyfuse/pipeline/encoders/audio
      - src/skyfuse/pipeline/encoders/common
      - src/skyfuse/pipeline/learning
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/sensors/common
      - src/skyfuse/sensors/sound
      - artifacts/simulated/audio
    params: [seed, classes, train.encoders.audio, pretrain.steps.sound]
    outs: [artifacts/sound.pt]

  fuse:
    desc: Group samples into events of one or more sensors
    cmd: ${python} stages/fuse.py
    deps:
      - stages/fuse.py
      - requirements/data
      - src/skyfuse/pipeline/sampling
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/sensors/common
      - artifacts/samples.csv
      - artifacts/embedded
    params: [fuse.for_scoring]
    outs: [artifacts/events.csv]

  split:
    desc: Say what each model learns from and is tested on, and fail on a leak
    cmd: ${python} stages/split.py
    deps:
      - stages/split.py
      - requirements/data
      - src/skyfuse/pipeline/sampling
      - src/skyfuse/pipeline/corpus
      - artifacts/manifest.csv
      - artifacts/labels.csv
      - artifacts/events.csv
      - artifacts/embedded
      - artifacts/normalized/audio
      - artifacts/normalized/radar
      - artifacts/simulated
    params: [split]
    outs:
      - artifacts/splits.csv
      - artifacts/corpus/tables
      - artifacts/corpus/camera
      - artifacts/corpus/audio
      - artifacts/corpus/radar: {cache: false}

  train:
    foreach: ${sensors}
    do:
      desc: Train one sensor's encoder for each model, and encode its rows
      cmd: ${python} stages/train.py ${key}
      deps:
        - stages/train.py
        - requirements/data
        - requirements/network
        - src/skyfuse/pipeline/encoders/${key}
        - src/skyfuse/pipeline/encoders/common
        - src/skyfuse/pipeline/learning
        - src/skyfuse/pipeline/corpus
        - src/skyfuse/engine/graph.py
        - src/skyfuse/engine/odds.py
        - src/skyfuse/engine/tokens.py
        - src/skyfuse/engine/traits.py
        - src/skyfuse/sensors/common
        - src/skyfuse/sensors/${item.front_end}
        - artifacts/corpus/tables
        - artifacts/corpus/${key}
        - ${item.start}
      params:
        - seed
        - classes
        - train.encoders.${key}
        - train.steps.${item.steps[0]}
        - train.steps.${item.steps[1]}
        - train.batch
        - train.learning_rate
        - train.augment
        - train.motion
      outs: ["artifacts/encoders/${key}"]

  train_radar:
    desc: Train the radar's encoder for each model, and encode its rows
    cmd: ${python} stages/train.py radar
    deps:
      - stages/train.py
      - requirements/data
      - requirements/network
      - src/skyfuse/pipeline/encoders/radar
      - src/skyfuse/pipeline/encoders/common
      - src/skyfuse/pipeline/learning
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/engine/graph.py
      - src/skyfuse/engine/odds.py
      - src/skyfuse/engine/tokens.py
      - src/skyfuse/engine/traits.py
      - src/skyfuse/sensors/common
      - src/skyfuse/sensors/radar
      - artifacts/corpus/tables
      - artifacts/corpus/radar
    params:
      [seed, classes, train.encoders.radar, train.steps.radar, train.batch, train.learning_rate, train.augment]
    outs:
      - artifacts/encoders/radar: {cache: false}

  verify:
    desc: Have the verifier look at each video, beside each encoder that never saw it
    cmd: ${python} stages/verify.py
    deps:
      - stages/verify.py
      - requirements/data
      - requirements/network
      - src/skyfuse/pipeline/verifier
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/extraction/empty.py
      - src/skyfuse/pipeline/sequences/stored.py
      - src/skyfuse/engine/archives.py
      - src/skyfuse/engine/graph.py
      - src/skyfuse/engine/masks.py
      - src/skyfuse/engine/tokens.py
      - src/skyfuse/engine/verifier
      - src/skyfuse/labels
      - src/skyfuse/read
      - src/skyfuse/sensors/common
      - src/skyfuse/sensors/video
      - data/raw
      - artifacts/corpus/tables
      - artifacts/encoders/camera
      - artifacts/verifier
    params: [classes, extract.sensors.camera]
    outs: [artifacts/verified]

  train_fusion:
    desc: Train each model's Transformer on long scenes of tokens from other encoders
    cmd: ${python} stages/train_fusion.py
    deps:
      - stages/train_fusion.py
      - requirements/data
      - requirements/network
      - src/skyfuse/pipeline/fusion
      - src/skyfuse/pipeline/sequences
      - src/skyfuse/pipeline/learning
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/engine/model_file.py
      - src/skyfuse/engine/odds.py
      - src/skyfuse/engine/tokens.py
      - src/skyfuse/engine/verifier/pin.py
      - src/skyfuse/sensors
      - artifacts/corpus/tables
      - artifacts/encoders
      - artifacts/verified
    params:
      [seed, classes, extract.sensors, train.steps.fusion, train.batch, train.learning_rate, train.attends]
    outs: [artifacts/networks]

  calibrate:
    desc: Choose each model's threshold, without its own fold
    cmd: ${python} stages/calibrate.py
    deps:
      - stages/calibrate.py
      - requirements/data
      - requirements/network
      - src/skyfuse/pipeline/scoring
      - src/skyfuse/pipeline/sequences
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/engine
      - src/skyfuse/sensors
      - artifacts/encoders
      - artifacts/verified
      - artifacts/networks
    params: [classes, decide]
    outs:
      - artifacts/models
      - artifacts/tokens/tables
      - artifacts/tokens/camera
      - artifacts/tokens/audio
      - artifacts/tokens/verified
      - artifacts/tokens/radar: {cache: false}

  evaluate:
    foreach: [fold0, fold1, fold2]
    do:
      desc: Ask a fold's model about all that it never saw
      cmd: ${python} stages/evaluate.py ${item}
      deps:
        - stages/evaluate.py
        - requirements/data
        - requirements/network
        - src/skyfuse/pipeline/scoring
        - src/skyfuse/pipeline/sequences
        - src/skyfuse/pipeline/evaluation
        - src/skyfuse/pipeline/corpus
        - src/skyfuse/pipeline/simulate/radar.py
        - src/skyfuse/engine
        - src/skyfuse/output/text.py
        - src/skyfuse/read
        - src/skyfuse/sensors
        - artifacts/models
        - artifacts/tokens
      params: [classes, decide, fuse.long_scenes]
      outs: ["artifacts/answers/${item}"]

  report:
    desc: Pool the folds' answers into figures and plots
    cmd: ${python} stages/report.py
    deps:
      - stages/report.py
      - requirements
      - src/skyfuse/pipeline/evaluation
      - src/skyfuse/pipeline/plots
      - src/skyfuse/pipeline/scoring
      - src/skyfuse/pipeline/sequences
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/engine
      - src/skyfuse/output
      - src/skyfuse/read
      - src/skyfuse/sensors
      - data/raw
      - artifacts/answers
      - artifacts/models
      - artifacts/tokens
    params: [classes, evaluate]
    # Outputs, so that `dvc metrics` and `dvc exp show` list only the main figures.
    outs:
      - metrics/test.json: {cache: false}
      - metrics/model.json: {cache: false}
      - metrics/timing.json: {cache: false}
    metrics:
      - metrics/test: {cache: false}
    plots:
      - plots/training.png: {cache: false}
      - plots/confusion.png: {cache: false}
      - plots/drones.png: {cache: false}
      - plots/reliability.png: {cache: false}
      - plots/mistakes.png: {cache: false}
      - plots/training.csv: {cache: false, template: plots/templates/curves.json, x: step, y: accuracy}
      - plots/predictions.csv: {cache: false, template: plots/templates/confusion.json, x: answer, y: label}

  kl_report:
    desc: Compare raw values with replicated and processed ones
    cmd: ${python} stages/kl_report.py
    deps:
      - stages/kl_report.py
      - requirements/data
      - requirements/plots
      - src/skyfuse/pipeline/evaluation
      - src/skyfuse/pipeline/plots
      - src/skyfuse/pipeline/corpus
      - artifacts/corpus
    params: [kl]
    outs:
      - metrics/kl.json: {cache: false}
    metrics:
      - metrics/kl: {cache: false}
    plots:
      - plots/kl_replicated.png: {cache: false}
      - plots/kl_processed.png: {cache: false}
      - plots/kl_replicated.csv: {cache: false, template: plots/templates/histograms.json, x: value, y: share}
      - plots/kl_processed.csv: {cache: false, template: plots/templates/histograms.json, x: value, y: share}

  robustness:
    desc: Score test recordings under simulated bad conditions, and in hard scenes
    cmd: ${python} stages/robustness.py
    deps:
      - stages/robustness.py
      - requirements
      - src/skyfuse/pipeline/robustness
      - src/skyfuse/pipeline/verifier/on_demand.py
      - src/skyfuse/pipeline/scoring
      - src/skyfuse/pipeline/sequences
      - src/skyfuse/pipeline/evaluation
      - src/skyfuse/pipeline/plots
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/extraction/empty.py
      - src/skyfuse/pipeline/simulate
      - src/skyfuse/engine
      - src/skyfuse/read
      - src/skyfuse/sensors
      - data/raw
      - artifacts/models
      - artifacts/tokens
    params: [robustness]
    outs:
      - metrics/robustness.json: {cache: false}
    plots:
      - plots/robustness.png: {cache: false}

  field:
    desc: Run the release model, with default settings, on other people's recordings
    cmd: ${python} stages/field.py
    deps:
      - stages/field.py
      - requirements
      - src/skyfuse/pipeline/scoring
      - src/skyfuse/pipeline/sequences
      - src/skyfuse/pipeline/evaluation
      - src/skyfuse/pipeline/plots
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/engine
      - src/skyfuse/labels
      - src/skyfuse/output
      - src/skyfuse/read
      - src/skyfuse/sensors
      - data/raw
      - data/outside.csv
      - artifacts/models
    # It also draws plots/field_mistakes.png, which must reach neither git nor a DVC remote.
    outs:
      - metrics/field.json: {cache: false}
      - plots/field.csv: {cache: false}
    metrics:
      - metrics/field: {cache: false}

  release:
    desc: Put the release model beside its card
    cmd: ${python} stages/release.py
    deps:
      - stages/release.py
      - requirements
      - src/skyfuse/pipeline/evaluation
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/engine
      - src/skyfuse/sensors
      - artifacts/models
      - artifacts/tokens/tables
      - metrics/test.json
      - metrics/field.json
    outs: [artifacts/release]
