import json
from dataclasses import dataclass

import numpy as np
import onnx
import pytest

from skyfuse import Model, SkyfuseError
from skyfuse.engine.loading import load
from skyfuse.engine.model_file import FORMAT_VERSION, SHIPPED, write_model
from skyfuse.sensors.sound.features import SoundFrontEnd, SoundRows


def test_the_shipped_file_is_plain_onnx_that_describes_itself():
    model = onnx.load(SHIPPED)
    onnx.checker.check_model(model)
    info = json.loads({entry.key: entry.value for entry in model.metadata_props}["skyfuse"])
    assert info["format_version"] == FORMAT_VERSION
    assert info["classes"] == ["airplane", "background", "bird", "drone", "helicopter"]
    assert info["features"]["camera"]["tracks"] >= 50
    assert len(info["trained_on"]) >= 900
    assert SHIPPED.stat().st_size <= 25_000_000


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:-70] + b"x" + content[-69:],
        lambda content: content[:5000] + bytes([content[5000] ^ 1]) + content[5001:],
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    (tmp_path / "model.onnx").write_bytes(damage(SHIPPED.read_bytes()))
    with pytest.raises(SkyfuseError, match="damaged"):
        Model(tmp_path / "model.onnx")


def test_a_newer_model_asks_for_an_upgrade(tmp_path):
    graph, info = SHIPPED.read_bytes(), load(SHIPPED).info
    write_model(tmp_path / "new.onnx", graph, info.model_copy(update={"format_version": 99}))
    with pytest.raises(SkyfuseError, match=r"format 99.*Upgrade"):
        Model(tmp_path / "new.onnx")


def test_a_model_takes_only_its_own_inputs_from_a_front_end_that_offers_more(monkeypatch):
    @dataclass(frozen=True, eq=False)
    class Wider(SoundRows):
        pitch: np.ndarray

    sound = np.sin(np.arange(32000) ** 1.01)
    expected, normalize = Model().predict(sound, sensor="audio", rate=8000), SoundFrontEnd.normalize

    def offer_more(*given):
        rows = normalize(*given)
        return Wider(**rows.arrays(), pitch=np.zeros(len(rows)))

    monkeypatch.setattr(SoundFrontEnd, "normalize", offer_more)
    assert Model().predict(sound, sensor="audio", rate=8000) == expected


def test_an_input_that_we_lack_spoils_only_its_own_sensor(tmp_path):
    graph, info = SHIPPED.read_bytes(), load(SHIPPED).info
    model = onnx.load_from_string(graph)
    model.graph.input.append(onnx.helper.make_tensor_value_info("pitch", 1, ["sound_rows", 3]))
    write_model(tmp_path / "more.onnx", model.SerializeToString(), info)
    signal, radar = np.sin(np.arange(2000)), {"sensor": "radar", "rate": 1000}
    assert Model(tmp_path / "more.onnx").predict(signal, **radar) == Model().predict(
        signal, **radar
    )
    with pytest.raises(SkyfuseError, match="takes pitch from audio"):
        Model(tmp_path / "more.onnx").predict(signal, sensor="audio", rate=2000)


def test_reading_and_writing_a_model_changes_no_byte(tmp_path):
    write_model(tmp_path / "copy.onnx", SHIPPED.read_bytes(), load(SHIPPED).info)
    assert (tmp_path / "copy.onnx").read_bytes() == SHIPPED.read_bytes()
