"""Run one step of the paper's recipe, or all of them under three kinds of split."""

from pathlib import Path

from common import ARTIFACTS, CACHE, DATA, METRICS, MIRROR, ORIGIN, run
from skyfuse.files import write_json
from skyfuse.pipeline.corpus.tables import copy_files
from skyfuse.pipeline.download.recordings import provide_data
from skyfuse.pipeline.paper.params import PaperParams
from skyfuse.pipeline.paper.steps import STEPS, Run, compare_splits, figures_of
from skyfuse.pipeline.params import IngestSettings


def paper(params: PaperParams, step: str) -> None:
    provide_data(Path(), ORIGIN, MIRROR, IngestSettings(leave_out=params.ingest.leave_out))
    if step == "splits":
        write_json(METRICS / "paper_splits.json", compare_splits(params, DATA, CACHE))
        return
    names, own = list(STEPS), Run(params, DATA, CACHE, ARTIFACTS / "paper" / step)
    if place := names.index(step):
        copy_files(own.folder.with_name(names[place - 1]).iterdir(), own.folder)
    STEPS[step](own)
    if step == names[-1]:
        write_json(METRICS / "paper.json", figures_of(own))


if __name__ == "__main__":
    run(paper, PaperParams, "paper/params.yaml")
