# `make ablation`. A bare `dvc repro` leaves it out.
stages:
  ablate:
    desc: Train and score the folds' Transformers without each kind of attention
    wdir: ..
    cmd: PYTHONPATH=src python stages/ablate.py
    # The main lock changes with the encoders, the parameters and the whole models' answers.
    deps: [stages/ablate.py, requirements, src/skyfuse/pipeline, dvc.lock]
    outs:
      - metrics/ablation.json: {cache: false}
