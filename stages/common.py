"""Where the stages keep things, and how each of them starts."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from ruamel.yaml import YAML, YAMLError

from skyfuse.pipeline.costs import recording_cost
from skyfuse.pipeline.params import BaseParams, Params
from skyfuse.pipeline.pins import note_installed
from skyfuse.vocabulary import SkyfuseError

# An experiment runs in a copy of the workspace, and DVC names the workspace itself here.
ORIGIN = Path(os.environ.get("DVC_ROOT", "")).absolute()
CACHE = ORIGIN / (os.environ.get("SKYFUSE_CACHE") or ".cache")
MIRROR = ORIGIN / (os.environ.get("SKYFUSE_MIRROR") or "../shared/data")

DATA, METRICS, PLOTS = Path("data"), Path("metrics"), Path("plots")
ARTIFACTS = Path("artifacts")
MANIFEST, LABELS = ARTIFACTS / "manifest.csv", ARTIFACTS / "labels.csv"
SAMPLES, EVENTS = ARTIFACTS / "samples.csv", ARTIFACTS / "events.csv"
FEATURES, NORMALIZED = ARTIFACTS / "features", ARTIFACTS / "normalized"
SIMULATED, COMPOSED = ARTIFACTS / "simulated", ARTIFACTS / "composed"
BACKBONE, SOUND = ARTIFACTS / "backbone.onnx", ARTIFACTS / "sound.pt"
VERIFIER, VERIFIED = ARTIFACTS / "verifier", ARTIFACTS / "verified"
EMBEDDED, SPLITS, CORPUS = ARTIFACTS / "embedded", ARTIFACTS / "splits.csv", ARTIFACTS / "corpus"
ENCODERS, NETWORKS, TOKENS = ARTIFACTS / "encoders", ARTIFACTS / "networks", ARTIFACTS / "tokens"
MODELS, ANSWERS, RELEASED = ARTIFACTS / "models", ARTIFACTS / "answers", ARTIFACTS / "release"


def run(
    stage: Callable[..., None], kind: type[BaseParams] = Params, file: str = "params.yaml"
) -> None:
    """Call `stage` with the parameters, and with the sensor or the fold that dvc.yaml gives."""
    for folder in (ARTIFACTS, METRICS, PLOTS):
        folder.mkdir(exist_ok=True)
    note_installed(Path("requirements"))
    try:
        with recording_cost(METRICS / "stages.json", "@".join([stage.__name__, *sys.argv[1:]])):
            stage(kind.checked(YAML(typ="safe").load(Path(file))), *sys.argv[1:])
    except (SkyfuseError, YAMLError) as error:
        sys.exit(str(error))
