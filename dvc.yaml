# A test holds each stage's dependencies against what its script imports.
stages:
  ingest:
    desc: Check the recordings, give each a scene and a fold, and gather their labels
    cmd: python stages/ingest.py
    deps:
      - stages/ingest.py
      - stages/common.py
      - requirements/data
      - src/skyfuse/files.py
      - src/skyfuse/labels
      - src/skyfuse/output/folder.py
      - src/skyfuse/output/gaps.py
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/paper
      - src/skyfuse/read
      - src/skyfuse/sensors/rows.py
      - src/skyfuse/sensors/video/settings.py
      - src/skyfuse/sensors/video/trails.py
      - src/skyfuse/sensors/windows.py
      - src/skyfuse/vocabulary.py
      - data/raw
      - data/own
      - data/catalogue.csv
      - data/outside.csv
      - data/downloads.csv
    params: [classes, ingest]
    outs: [artifacts/manifest.csv, artifacts/labels.csv]

  replicate:
    desc: Repeat recordings cyclically, as an index
    cmd: python stages/replicate.py
    deps:
      - stages/replicate.py
      - stages/common.py
      - requirements/data
      - src/skyfuse/files.py
      - src/skyfuse/labels/catalogue.py
      - src/skyfuse/labels/faults.py
      - src/skyfuse/labels/names.py
      - src/skyfuse/labels/table.py
      - src/skyfuse/labels/text.py
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/paper
      - src/skyfuse/read
      - src/skyfuse/sensors/rows.py
      - src/skyfuse/sensors/windows.py
      - src/skyfuse/vocabulary.py
      - artifacts/manifest.csv
    params: [replicate]
    outs: [artifacts/samples.csv]

  extract:
    desc: Find tracks and measure spectra, once a recording
    cmd: python stages/extract.py
    deps:
      - stages/extract.py
      - stages/common.py
      - requirements/data
      - src/skyfuse/files.py
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/paper
      - src/skyfuse/pipeline/simulate/conditions.py
      - src/skyfuse/read
      - src/skyfuse/sensors
      - src/skyfuse/vocabulary.py
      - artifacts/manifest.csv
      - artifacts/labels.csv
    params: [extract]
    outs: [artifacts/features]

  simulate:
    desc: Simulate sounds and radar returns to train on
    cmd: python stages/simulate.py
    deps:
      - stages/simulate.py
      - stages/common.py
      - requirements/data
      - src/skyfuse/files.py
      - src/skyfuse/pipeline/composing/spectra.py
      - src/skyfuse/pipeline/corpus/store.py
      - src/skyfuse/pipeline/simulate/radar.py
      - src/skyfuse/pipeline/simulate/sounds
      - src/skyfuse/read
      - src/skyfuse/sensors
      - src/skyfuse/vocabulary.py
    params: [seed, classes, extract, simulate]
    outs: [artifacts/simulated]

  pretrain:
    desc: Tune the backbone and train the sound encoder, on simulation alone
    cmd: python stages/pretrain.py
    deps:
      - stages/pretrain.py
      - stages/common.py
      - requirements/data
      - requirements/network
      - src/skyfuse/engine/graph.py
      - src/skyfuse/engine/model_file.py
      - src/skyfuse/files.py
      - src/skyfuse/labels/following.py
      - src/skyfuse/labels/timed.py
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/networks
      - src/skyfuse/pipeline/simulate/pictures
      - src/skyfuse/pipeline/training
      - src/skyfuse/read
      - src/skyfuse/sensors
      - src/skyfuse/vocabulary.py
      - artifacts/simulated
    params: [seed, classes, extract.features, pretrain]
    outs: [artifacts/pretrained]

  compose:
    desc: Send drawn flyers and nuisances over real and drawn backdrops, to train on
    cmd: python stages/compose.py
    deps:
      - stages/compose.py
      - stages/common.py
      - requirements/data
      - requirements/network
      - src/skyfuse/engine/graph.py
      - src/skyfuse/files.py
      - src/skyfuse/labels/catalogue.py
      - src/skyfuse/labels/faults.py
      - src/skyfuse/labels/following.py
      - src/skyfuse/labels/names.py
      - src/skyfuse/labels/table.py
      - src/skyfuse/labels/text.py
      - src/skyfuse/labels/timed.py
      - src/skyfuse/pipeline/composing
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/simulate/conditions.py
      - src/skyfuse/pipeline/simulate/pictures
      - src/skyfuse/read
      - src/skyfuse/sensors
      - src/skyfuse/vocabulary.py
      - data/raw
      - data/own
      - data/outside.csv
      - artifacts/manifest.csv
      - artifacts/pretrained
    params: [seed, classes, ingest.public, ingest.leave_out, extract, compose]
    outs: [artifacts/composed]

  normalize:
    desc: Scale the features into the network's inputs, and have the backbone describe each track
    cmd: python stages/normalize.py
    deps:
      - stages/normalize.py
      - stages/common.py
      - requirements/data
      - requirements/network
      - src/skyfuse/engine/graph.py
      - src/skyfuse/files.py
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/paper
      - src/skyfuse/read
      - src/skyfuse/sensors
      - src/skyfuse/vocabulary.py
      - artifacts/manifest.csv
      - artifacts/samples.csv
      - artifacts/features
      - artifacts/pretrained
    params: [extract]
    outs: [artifacts/inputs]

  fuse:
    desc: Group samples into events of one or more sensors
    cmd: python stages/fuse.py
    deps:
      - stages/fuse.py
      - stages/common.py
      - requirements/data
      - src/skyfuse/files.py
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/sensors/rows.py
      - src/skyfuse/sensors/windows.py
      - src/skyfuse/vocabulary.py
      - artifacts/manifest.csv
      - artifacts/samples.csv
      - artifacts/inputs
    params: [seed, fuse]
    outs: [artifacts/events.csv]

  split:
    desc: Say what each model learns from and is tested on, and fail on a leak
    cmd: python stages/split.py
    deps:
      - stages/split.py
      - stages/common.py
      - requirements/data
      - src/skyfuse/files.py
      - src/skyfuse/labels/catalogue.py
      - src/skyfuse/labels/faults.py
      - src/skyfuse/labels/names.py
      - src/skyfuse/labels/table.py
      - src/skyfuse/labels/text.py
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/paper
      - src/skyfuse/read
      - src/skyfuse/sensors/rows.py
      - src/skyfuse/sensors/windows.py
      - src/skyfuse/vocabulary.py
      - artifacts/manifest.csv
      - artifacts/events.csv
    params: [seed, split]
    outs: [artifacts/splits.csv]

  train:
    desc: Train a network for each fold, those that calibrate them, and the release network
    cmd: python stages/train.py
    deps:
      - stages/train.py
      - stages/common.py
      - requirements/data
      - requirements/network
      - src/skyfuse/engine/graph.py
      - src/skyfuse/engine/lesson.py
      - src/skyfuse/engine/model_file.py
      - src/skyfuse/engine/odds.py
      - src/skyfuse/engine/runtime.py
      - src/skyfuse/engine/traits.py
      - src/skyfuse/files.py
      - src/skyfuse/labels/catalogue.py
      - src/skyfuse/labels/faults.py
      - src/skyfuse/labels/following.py
      - src/skyfuse/labels/names.py
      - src/skyfuse/labels/table.py
      - src/skyfuse/labels/text.py
      - src/skyfuse/labels/timed.py
      - src/skyfuse/pipeline/composing
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/networks
      - src/skyfuse/pipeline/paper
      - src/skyfuse/pipeline/simulate
      - src/skyfuse/pipeline/training
      - src/skyfuse/read
      - src/skyfuse/sensors
      - src/skyfuse/vocabulary.py
      - artifacts/manifest.csv
      - artifacts/labels.csv
      - artifacts/features
      - artifacts/inputs
      - artifacts/events.csv
      - artifacts/splits.csv
      - artifacts/simulated
      - artifacts/pretrained
      - artifacts/composed
    params: [seed, classes, extract.sensors, train, paper]
    outs: [artifacts/networks]

  calibrate:
    desc: Choose each model's temperature and thresholds, without the fold that it is scored on, and its exemplars
    cmd: python stages/calibrate.py
    deps:
      - stages/calibrate.py
      - stages/common.py
      - requirements/data
      - requirements/network
      - src/skyfuse/engine
      - src/skyfuse/files.py
      - src/skyfuse/labels/catalogue.py
      - src/skyfuse/labels/faults.py
      - src/skyfuse/labels/following.py
      - src/skyfuse/labels/names.py
      - src/skyfuse/labels/table.py
      - src/skyfuse/labels/text.py
      - src/skyfuse/labels/timed.py
      - src/skyfuse/pipeline/composing/backdrops.py
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/evaluation
      - src/skyfuse/pipeline/networks
      - src/skyfuse/pipeline/simulate/conditions.py
      - src/skyfuse/pipeline/simulate/pictures
      - src/skyfuse/read
      - src/skyfuse/sensors
      - src/skyfuse/vocabulary.py
      - artifacts/manifest.csv
      - artifacts/labels.csv
      - artifacts/features
      - artifacts/inputs
      - artifacts/events.csv
      - artifacts/splits.csv
      - artifacts/simulated
      - artifacts/composed
      - artifacts/networks
    params: [classes]
    outs: [artifacts/models]

  evaluate:
    desc: Score each model on what it never saw
    cmd: python stages/evaluate.py
    deps:
      - stages/evaluate.py
      - stages/common.py
      - requirements/data
      - requirements/network
      - requirements/plots
      - src/skyfuse/engine
      - src/skyfuse/files.py
      - src/skyfuse/labels/following.py
      - src/skyfuse/labels/timed.py
      - src/skyfuse/output/text.py
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/evaluation
      - src/skyfuse/pipeline/networks
      - src/skyfuse/pipeline/paper
      - src/skyfuse/pipeline/plots
      - src/skyfuse/pipeline/simulate
      - src/skyfuse/pipeline/training
      - src/skyfuse/read
      - src/skyfuse/sensors
      - src/skyfuse/vocabulary.py
      - artifacts/manifest.csv
      - artifacts/labels.csv
      - artifacts/features
      - artifacts/inputs
      - artifacts/events.csv
      - artifacts/splits.csv
      - artifacts/networks
      - artifacts/models
    params: [classes, extract.features, paper.pool, evaluate]
    # Outputs, so that `dvc metrics` and `dvc exp show` list only the summary.
    outs:
      - metrics/test.json: {cache: false}
      - metrics/model.json: {cache: false}
      - metrics/timing.json: {cache: false}
    metrics:
      - metrics/summary.json: {cache: false}
    plots:
      - plots/training.png: {cache: false}
      - plots/confusion.png: {cache: false}
      - plots/drones.png: {cache: false}
      - plots/reliability.png: {cache: false}
      - plots/mistakes.png: {cache: false}
      - plots/training.csv:
          cache: false
          template: plots/templates/curves.json
          x: step
          y: accuracy
      - plots/predictions.csv:
          cache: false
          template: confusion
          x: answer
          y: label

  kl_report:
    desc: Compare raw values with replicated and processed ones
    cmd: python stages/kl_report.py
    deps:
      - stages/kl_report.py
      - stages/common.py
      - requirements/data
      - requirements/plots
      - src/skyfuse/files.py
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/evaluation
      - src/skyfuse/pipeline/plots
      - src/skyfuse/sensors/rows.py
      - src/skyfuse/sensors/windows.py
      - src/skyfuse/vocabulary.py
      - artifacts/manifest.csv
      - artifacts/samples.csv
      - artifacts/features
    params: [kl]
    metrics:
      - metrics/kl.json: {cache: false}
    plots:
      - plots/kl_replicated.png: {cache: false}
      - plots/kl_processed.png: {cache: false}
      - plots/kl_replicated.csv:
          cache: false
          template: plots/templates/histograms.json
          x: value
          y: share
      - plots/kl_processed.csv:
          cache: false
          template: plots/templates/histograms.json
          x: value
          y: share

  robustness:
    desc: Score test recordings under simulated bad conditions, and in hard scenes
    cmd: python stages/robustness.py
    deps:
      - stages/robustness.py
      - stages/common.py
      - requirements/data
      - requirements/network
      - requirements/plots
      - src/skyfuse/engine
      - src/skyfuse/files.py
      - src/skyfuse/labels/following.py
      - src/skyfuse/labels/timed.py
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/evaluation
      - src/skyfuse/pipeline/networks
      - src/skyfuse/pipeline/plots
      - src/skyfuse/pipeline/simulate
      - src/skyfuse/read
      - src/skyfuse/sensors
      - src/skyfuse/vocabulary.py
      - data/raw
      - data/own
      - artifacts/manifest.csv
      - artifacts/labels.csv
      - artifacts/features
      - artifacts/inputs
      - artifacts/events.csv
      - artifacts/splits.csv
      - artifacts/models
    params: [extract.features, robustness]
    outs:
      - metrics/robustness.json: {cache: false}
    plots:
      - plots/robustness.png: {cache: false}

  field:
    desc: Run the release model, with default settings, on other people's recordings
    cmd: python stages/field.py
    deps:
      - stages/field.py
      - stages/common.py
      - requirements/data
      - requirements/network
      - requirements/plots
      - src/skyfuse/engine
      - src/skyfuse/files.py
      - src/skyfuse/labels/catalogue.py
      - src/skyfuse/labels/faults.py
      - src/skyfuse/labels/following.py
      - src/skyfuse/labels/names.py
      - src/skyfuse/labels/table.py
      - src/skyfuse/labels/text.py
      - src/skyfuse/labels/timed.py
      - src/skyfuse/output
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/evaluation
      - src/skyfuse/pipeline/networks
      - src/skyfuse/pipeline/plots
      - src/skyfuse/pipeline/simulate
      - src/skyfuse/read
      - src/skyfuse/sensors
      - src/skyfuse/vocabulary.py
      - data/raw
      - data/outside.csv
      - artifacts/models
    # It also draws plots/field_mistakes.png, which must reach neither git nor a DVC remote.
    outs:
      - metrics/field.json: {cache: false}
      - plots/field.csv: {cache: false}
    metrics:
      - metrics/field_summary.json: {cache: false}

  release:
    desc: Put the release model beside its card
    cmd: python stages/release.py
    deps:
      - stages/release.py
      - stages/common.py
      - requirements/data
      - requirements/network
      - requirements/plots
      - src/skyfuse/engine
      - src/skyfuse/files.py
      - src/skyfuse/pipeline/corpus
      - src/skyfuse/pipeline/evaluation
      - src/skyfuse/pipeline/networks
      - src/skyfuse/pipeline/simulate
      - src/skyfuse/read
      - src/skyfuse/sensors
      - src/skyfuse/vocabulary.py
      - artifacts/manifest.csv
      - artifacts/models
      - metrics/test.json
      - metrics/field.json
    outs: [artifacts/release]
