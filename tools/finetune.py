"""Teaches a model what is in data/own."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from skyfuse.engine.model_file import SHIPPED
from skyfuse.files import write_json
from skyfuse.machine import limit_cores
from skyfuse.pipeline.corpus.outside import read_outside
from skyfuse.pipeline.ingest.field_guard import keep_field_out
from skyfuse.pipeline.ingest.manifest import describe
from skyfuse.teach.fitter import Fitter
from skyfuse.teach.material import from_folder
from skyfuse.teach.teaching import teach
from skyfuse.teach.verdict import Verdict, macro_f1
from tools.pipeline import shared_cache
from tools.recipe import read_values


def finetune(root: Path, start: Path | None = None) -> None:
    """`skyfuse teach`, behind the pipeline's guard against field recordings."""
    fitter, data = Fitter(start or SHIPPED), root / "data"
    params = read_values(root / "params.yaml")
    classes = [*fitter.start.info.classes, *params.get("classes", [])]
    predictions = params.get("ingest.predictions", False)
    material = from_folder(data / "own", classes, print, predictions)
    found = [(item.recording.entry, item.recording.path) for item in material.items]
    cache = shared_cache(root)
    keep_field_out(describe(found, data, cache), read_outside(data), data, cache)
    results = root / "build" / "finetune"
    with TemporaryDirectory(prefix="skyfuse-finetune-") as folder:
        model = Path("model", SHIPPED.name)
        verdict = teach(fitter, material, folder / model, limit_cores(None), print)
        write_json(Path(folder, "metrics", "test.json"), _figures(verdict))
        shutil.rmtree(results, ignore_errors=True)
        shutil.copytree(folder, results)
    print(verdict.text(), f"The new model is {results / model}", sep="\n")


def _figures(verdict: Verdict) -> dict[str, Any]:
    before, after = (macro_f1(verdict.labels, each) for each in (verdict.before, verdict.after))
    return {"macro_f1": after, "starting_model": {"macro_f1": before}, **verdict.to_dict()}
