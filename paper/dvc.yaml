# The recipe of Larrat and Sales 2025; see docs/paper.md. A bare `dvc repro` leaves it out.
# Each step's folder holds radar features, which have no licence, so none is cached or pushed.
vars:
  - python: PYTHONPATH=src python

stages:
  ingest:
    desc: Take the sounds, the radar traces and ten videos a label
    wdir: ..
    cmd: ${python} stages/paper.py ingest
    deps: [stages/paper.py, src/skyfuse/pipeline, requirements, data/catalogue.csv, data/downloads.csv, src/skyfuse/read]
    params:
      - paper/params.yaml: [classes, ingest]
    outs:
      - artifacts/paper/ingest: {cache: false}

  replicate:
    desc: Repeat each sensor's list up to 200 samples
    wdir: ..
    cmd: ${python} stages/paper.py replicate
    deps: [stages/paper.py, src/skyfuse/pipeline, requirements, artifacts/paper/ingest]
    params:
      - paper/params.yaml: [per_sensor]
    outs:
      - artifacts/paper/replicate: {cache: false}

  extract:
    desc: Make 1000 steps of 128 values of each recording
    wdir: ..
    cmd: ${python} stages/paper.py extract
    deps: [stages/paper.py, src/skyfuse/pipeline, requirements, artifacts/paper/replicate, src/skyfuse/read]
    outs:
      - artifacts/paper/extract: {cache: false}

  normalize:
    desc: Take one z-score for each sensor
    wdir: ..
    cmd: ${python} stages/paper.py normalize
    deps: [stages/paper.py, src/skyfuse/pipeline, requirements, artifacts/paper/extract]
    outs:
      - artifacts/paper/normalize: {cache: false}

  fuse:
    desc: Stack the sensors on the sample axis
    wdir: ..
    cmd: ${python} stages/paper.py fuse
    deps: [stages/paper.py, src/skyfuse/pipeline, requirements, artifacts/paper/normalize]
    outs:
      - artifacts/paper/fuse: {cache: false}

  split:
    desc: Split the copies at random
    wdir: ..
    cmd: ${python} stages/paper.py split
    deps: [stages/paper.py, src/skyfuse/pipeline, requirements, artifacts/paper/fuse]
    params:
      - paper/params.yaml: [seed, split_by]
    outs:
      - artifacts/paper/split: {cache: false}

  train:
    desc: Train the paper's Transformer
    wdir: ..
    cmd: ${python} stages/paper.py train
    deps: [stages/paper.py, src/skyfuse/pipeline, requirements, artifacts/paper/split]
    params:
      - paper/params.yaml: [seed, train]
    outs:
      - artifacts/paper/train: {cache: false}

  evaluate:
    desc: Score it on the test samples
    wdir: ..
    cmd: ${python} stages/paper.py evaluate
    deps: [stages/paper.py, src/skyfuse/pipeline, requirements, artifacts/paper/train]
    params:
      - paper/params.yaml: [evaluate]
    outs:
      - artifacts/paper/evaluate: {cache: false}

  kl_report:
    desc: Compare raw values with replicated and processed ones
    wdir: ..
    cmd: ${python} stages/paper.py kl_report
    deps: [stages/paper.py, src/skyfuse/pipeline, requirements, artifacts/paper/evaluate]
    params:
      - paper/params.yaml: [kl]
    outs:
      - artifacts/paper/kl_report: {cache: false}
      - metrics/paper.json: {cache: false}

  splits:
    desc: Run all nine steps under a split by sample, by recording and by scene
    wdir: ..
    cmd: ${python} stages/paper.py splits
    deps: [stages/paper.py, src/skyfuse/pipeline, requirements, data/catalogue.csv, data/downloads.csv, src/skyfuse/read]
    params:
      - paper/params.yaml:
    outs:
      - metrics/paper_splits.json: {cache: false}
