"""Run the release model, with default settings, on other people's recordings."""

from common import DATA, METRICS, MODELS, PLOTS, run
from skyfuse.files import write_json
from skyfuse.pipeline.corpus.corpus import RELEASE
from skyfuse.pipeline.corpus.manifest import SIMULATED_MARK
from skyfuse.pipeline.evaluation.answers import write_answers
from skyfuse.pipeline.evaluation.field_figures import field_figures, field_headline
from skyfuse.pipeline.evaluation.headline import write_rows
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.plots.field_sheet import draw_field_mistakes
from skyfuse.pipeline.scoring.field import COLUMNS, run_field


def field(params: Params) -> None:
    table, predictions, missing = run_field(DATA, model := MODELS / f"{RELEASE}.onnx")
    if table.empty:
        print("Nothing is scored: that takes a release model and the field recordings.")
    elif missing:
        print("Missing, and left out of the counts:", *missing, sep="\n  ")
    data = "simulated" if (DATA / "raw" / SIMULATED_MARK).exists() else "real"
    about = {"data": data, "labels": "model-labelled", "count": len(table), "missing": missing}
    figures = field_figures(table)
    if verifier := next(filter(None, (each.verifier for each in predictions)), None):
        without = field_figures(run_field(DATA, model, verified=False).table)
        figures |= {"verifier": verifier, "without_verifier": without}
    write_json(METRICS / "field.json", about | figures)
    write_rows(field_headline(table), METRICS / "field")
    write_answers(table, COLUMNS, PLOTS / "field.csv")
    draw_field_mistakes(table, predictions, PLOTS / "field_mistakes.png")


if __name__ == "__main__":
    run(field)
