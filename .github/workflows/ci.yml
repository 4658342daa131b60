name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: |
            requirements.txt
            requirements/*/pins.txt
      - name: Install the CPU build of torch, since the plain one brings several GB of CUDA
        run: |
          python -m venv .venv
          .venv/bin/python -m pip install --index-url https://download.pytorch.org/whl/cpu \
            --no-deps "$(grep '^torch==' requirements/network/pins.txt)"
      - uses: actions/cache/restore@v4
        with:
          path: |
            data/raw
            .cache/download
            .cache/originals
          key: recordings-${{ hashFiles('data/downloads.csv', 'data/outside.csv') }}-
          restore-keys: recordings-${{ hashFiles('data/downloads.csv', 'data/outside.csv') }}-
      - run: make recordings
      # Also after a failure, so that the next run resumes. The key changes only with the files.
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: |
            data/raw
            .cache/download
            .cache/originals
          key: recordings-${{ hashFiles('data/downloads.csv', 'data/outside.csv') }}-${{ hashFiles('data/raw/**', '.cache/download/**') }}
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
      - name: Compare this run's metrics with those committed before the change
        if: ${{ !cancelled() && hashFiles('build/check/metrics/test.json') != '' }}
        shell: bash
        run: |
          rm -r metrics
          cp -r build/check/metrics .
          .venv/bin/dvc metrics diff --md HEAD~1 | tee -a "$GITHUB_STEP_SUMMARY"
          { echo '```'; make -s compare BEFORE=HEAD~1 AFTER=build/check; echo '```'; } |
            tee -a "$GITHUB_STEP_SUMMARY"
