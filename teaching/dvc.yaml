# `make teaching`. A bare `dvc repro` leaves it out.
stages:
  teach:
    desc: Teach each fold's model, and score it on what neither it nor its lesson saw
    wdir: ..
    cmd: PYTHONPATH=src python stages/teach.py
    # The main lock changes with the recordings, the corpus and the models.
    deps: [stages/teach.py, requirements, src/skyfuse, dvc.lock]
    outs:
      - metrics/teaching.json: {cache: false}
