# A folder that holds the public recordings, laid out as data/raw. Without one they are downloaded.
MIRROR ?= ../shared/data
# Time steps that the paper's recipe pools into one. POOL=1 is the paper's own length.
POOL ?=
# A model to teach in place of the shipped one.
FROM ?=
# The runs to compare: revisions, DVC experiments, folders such as build/check, or the workspace.
BEFORE ?= HEAD
AFTER ?= workspace
# How many seeds, and parameters to set in the workspace's runs, as NAME=VALUE.
SEEDS ?= 3
SET ?=
# Another detector's answers.
ANSWERS ?= answers.csv
PYTHON ?= python3

INSTALLED := .venv/installed
PROJECT := .venv/bin/python -m tools

.PHONY: all help install recordings demo test lint lowest check compare seeds spread score paper paper-splits finetune bench bench-loop soak teaching ablation ship

all: $(INSTALLED) ## Get the recordings, run the pipeline and print the headline figures
	@$(PROJECT) reproduce --mirror "$(MIRROR)"

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-13s %s\n", $$1, $$2 }' Makefile

install: $(INSTALLED) ## Create .venv

recordings: $(INSTALLED) ## Put the public recordings in data/raw
	@$(PROJECT) recordings --mirror "$(MIRROR)"

demo: $(INSTALLED) ## Run the pipeline on simulated recordings, into build/demo
	@$(PROJECT) demo

test: $(INSTALLED) ## Run the tests, which need no recordings
	.venv/bin/python -m pytest -n 4 --dist loadfile --no-loadscope-reorder -rs

lint: $(INSTALLED) ## Run ruff and mypy, and check the direction of imports
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

lowest: $(INSTALLED) ## Predict with the wheel and the oldest libraries that it allows
	@$(PROJECT) lowest

check: recordings ## Run everything afresh, and fail if a figure is worse than at HEAD
	@$(PROJECT) check

compare: $(INSTALLED) ## Compare two runs on the recordings that both scored
	@$(PROJECT) compare -- "$(BEFORE)" "$(AFTER)"

seeds: recordings ## Run a change and its baseline over several seeds, and compare them
	@$(PROJECT) seeds --seeds "$(SEEDS)" $(foreach each,$(SET),--set "$(each)") -- "$(BEFORE)"

spread: recordings ## Measure how far seeds move the figures, into metrics/seeds.json
	@$(PROJECT) spread --seeds "$(SEEDS)"

score: $(INSTALLED) ## Score another detector's ANSWERS, a CSV, into build/score
	@$(PROJECT) score --out build/score -- "$(ANSWERS)"

paper: recordings ## Run the paper's recipe, into metrics/paper.json
	@$(PROJECT) paper $(if $(POOL),--pool "$(POOL)")

paper-splits: recordings ## Run it under three splits, into metrics/paper_splits.json
	@$(PROJECT) paper-splits $(if $(POOL),--pool "$(POOL)")

finetune: $(INSTALLED) ## Teach the shipped model data/own, into build/finetune
	@$(PROJECT) finetune $(if $(FROM),--start "$(FROM)")

bench: recordings soak ## Measure the speed and memory of predicting, watching and reviewing
	.venv/bin/python -m tools.bench
	.venv/bin/python -m tools.bench_watch
	.venv/bin/python -m tools.bench_review

bench-loop: recordings ## Time the pipeline after each kind of change, into metrics/loop.json
	.venv/bin/python -m tools.bench_loop

soak: $(INSTALLED) ## Watch a simulated day, into metrics/engine.json
	.venv/bin/python -m tools.soak

teaching: all ## Measure what teaching gains and loses, into metrics/teaching.json
	@$(PROJECT) teaching

ablation: all ## Measure what each kind of attention is worth, into metrics/ablation.json
	@$(PROJECT) ablation

ship: ## Make the pipeline's last model the one that the package ships
	mkdir -p src/skyfuse/release
	install -m 644 artifacts/release/* src/skyfuse/release/

$(INSTALLED): requirements.txt $(wildcard requirements/*/pins.txt) pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --disable-pip-version-check -r requirements.txt
	touch $@
