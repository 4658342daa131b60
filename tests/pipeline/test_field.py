import pandas as pd
import pytest

import skyfuse
from skyfuse.engine.loading import load
from skyfuse.engine.model_file import SHIPPED, write_model
from skyfuse.files import file_digest
from skyfuse.pipeline.evaluation.field_figures import field_figures, field_headline
from skyfuse.pipeline.plots.field_sheet import draw_field_mistakes
from skyfuse.pipeline.scoring.field import run_field
from tools.simulated_corpus import simulate_outside

TABLE = pd.DataFrame(
    [
        ("a", "visible", "bird", "bird", 0, 8),
        ("b", "visible", "bird", "drone", 1, 8),
        ("c", "thermal", "drone", "drone", 2, 8),
        ("d", "visible", "background", "airplane", 0, 8),
        ("e", "audio", "drone", "background", 0, 10),
        ("f", "audio", "background", "drone", 3, 1200),
        ("g", "audio", "background", "background", 0, 600),
    ],
    columns=["name", "sensor", "label", "answer", "drone_segments", "duration_s"],
).assign(confidence=[0.95, 0.45, 0.95, 0.25, 0.6, 0.6, 0.9])


def test_each_figure_comes_with_its_count():
    video, sound = field_figures(TABLE).values()
    assert video["flyers_named"] == {"count": 2, "of": 3, "share": pytest.approx(2 / 3)}
    assert video["drones_found"] == video["empty_alarming"] == {"count": 1, "of": 1, "share": 1}
    assert video["other_flyers_called_drones"]["count"] == 1
    expected = {"error": 0.2, "confidence_when_right": 0.95, "confidence_when_wrong": 0.35}
    assert video["calibration"] == pytest.approx(expected)
    assert sound["drones_found"] == {"count": 0, "of": 1, "share": 0}
    assert sound["false_drone_segments"] == {"per_hour": 6, "segments": 3, "hours": 0.5}


def test_figures_of_fewer_recordings_get_another_name():
    assert field_headline(TABLE).keys() == field_headline(TABLE[::-1].assign(answer="bird")).keys()
    assert field_headline(TABLE).keys() != field_headline(TABLE[1:]).keys()


def without_verifier(folder):
    info = load(SHIPPED).info.model_copy(update={"verifier": None})
    write_model(folder / "plain.onnx", SHIPPED.read_bytes(), info)
    return folder / "plain.onnx"


def test_the_answers_are_a_users_and_a_missing_file_is_named(tmp_path):
    simulate_outside(tmp_path, seconds=2)
    (tmp_path / "raw/outside/field/simulated-background-6.wav").unlink()
    table, predictions, missing = run_field(tmp_path, plain := without_verifier(tmp_path))
    assert missing == ["outside/field/simulated-background-6.wav"]
    assert len(table) == 3
    for row in table.itertuples():
        expected = skyfuse.predict(*(tmp_path / "raw").glob(f"{row.name}.*"))
        assert (row.answer, row.p_drone) == (expected.label, expected.probabilities["drone"])
    draw_field_mistakes(table.assign(label="kite"), predictions, tmp_path / "sheet.png")
    assert (tmp_path / "sheet.png").stat().st_size > 20_000

    with pytest.raises(skyfuse.SkyfuseError, match="SKYFUSE_VERIFIER is off"):
        run_field(tmp_path, SHIPPED)

    graph, info = plain.read_bytes(), load(plain).info
    seen = [file_digest(tmp_path / "raw/outside/field/simulated-drone-5.wav")]
    write_model(tmp_path / "m.onnx", graph, info.model_copy(update={"trained_on": seen}))
    with pytest.raises(skyfuse.SkyfuseError, match=r"trained on:\s+\S+drone-5"):
        run_field(tmp_path, tmp_path / "m.onnx")
