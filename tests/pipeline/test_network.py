from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from making import shipped_backbone
from skyfuse.engine.graph import Graph
from skyfuse.engine.loading import load
from skyfuse.engine.model_file import ModelInfo, write_model
from skyfuse.pipeline import encoders
from skyfuse.pipeline.backbone import tuning
from skyfuse.pipeline.backbone.network import Backbone
from skyfuse.pipeline.corpus.corpus import network_order
from skyfuse.pipeline.corpus.store import GROUPS, Store, StoreWriter, compact
from skyfuse.pipeline.encoders.audio.examples import SoundExamples
from skyfuse.pipeline.encoders.camera.examples import TrackExamples
from skyfuse.pipeline.encoders.common import fitting
from skyfuse.pipeline.encoders.common.examples import Material
from skyfuse.pipeline.encoders.common.training import export_encoder
from skyfuse.pipeline.encoders.radar.examples import RadarExamples
from skyfuse.pipeline.fusion.assembly import export_fusion
from skyfuse.pipeline.fusion.network import Fusion
from skyfuse.pipeline.learning import device
from skyfuse.pipeline.learning.export import joined
from skyfuse.pipeline.learning.layers import WIDTH
from skyfuse.pipeline.params import EncoderSettings, TrainSettings
from skyfuse.sensors.common.windows import Span
from skyfuse.sensors.front_ends import INPUTS, SENSOR_OF, FeatureSettings
from skyfuse.sensors.video.records import Appearance, PicturedTracks

CLASSES = ["airplane", "background", "bird", "drone", "helicopter"]
ORDER = network_order(CLASSES)
FILES = sorted(Path(encoders.__file__).parent.glob("*/networks/[!_]*.py"))
each_encoder = pytest.mark.parametrize(("group", "name"), [(f.parts[-3], f.stem) for f in FILES])


def build(group, name):
    settings = TrainSettings(encoders=EncoderSettings(**{group: name}))
    return fitting.build_encoder(group, settings, ORDER)


def runtime_of(path, **given):
    own = {group: given.get(group) or build(group, "mlp") for group in GROUPS}
    parts = [export_encoder(encoder, GROUPS[group]) for group, encoder in own.items()]
    graph = joined([*parts, export_fusion(Fusion(4)), shipped_backbone()])
    write_model(path, graph, ModelInfo(classes=CLASSES, features=FeatureSettings(), trained_on=[]))
    return load(path)


def rows(kind, count=3):
    rng = np.random.default_rng(0)
    shapes = INPUTS[kind].shapes().items()
    return INPUTS[kind](**{name: rng.random((count, *shape), "f4") for name, shape in shapes})


@each_encoder
def test_a_model_file_encodes_as_its_networks_do_in_torch(group, name, tmp_path):
    encoder, kind = build(group, name).eval(), GROUPS[group]
    runtime = runtime_of(tmp_path / "model.onnx", **{group: encoder})
    (tokens,) = runtime.encode(SENSOR_OF[kind], [(Span(0, 2, 0), rows(kind))])
    with torch.no_grad():
        expected = fitting.encode(encoder, rows(kind)).numpy()[:, WIDTH:]
    assert tokens.log_odds == pytest.approx(expected, rel=1e-3, abs=1e-3)


def test_the_backbone_describes_a_track_in_onnx_as_in_torch_and_at_any_exposure():
    torch.manual_seed(0)
    backbone, tracks = Backbone(), PicturedTracks.zeros(20)
    tracks.pictures[:] = np.random.default_rng(0).uniform(0, 200, tracks.pictures.shape)
    for _ in range(30):  # Untrained, it would describe all pictures alike.
        backbone(torch.from_numpy(tracks.pictures[:4]))
    seen = Graph(tuning.export_backbone(backbone)).see(tracks).arrays()
    expected = backbone.eval()(torch.from_numpy(tracks.pictures + 50))
    for name, values in zip(Appearance.shapes(), expected, strict=True):
        assert seen[name].std(axis=0).max() > 0.005
        assert seen[name] == pytest.approx(values.detach().numpy(), rel=1e-3, abs=1e-3)


@each_encoder
def test_every_weight_gets_a_gradient(group, name):
    encoder, own = build(group, name), rows(GROUPS[group], 4)
    total = fitting.encode(encoder, own).square().sum()
    if head := getattr(encoder, "classes", None):
        total += head(device.tensors(own)).votes.sum()
    total.backward()
    for part, weights in encoder.named_parameters():
        assert weights.grad.isfinite().all() and weights.grad.any(), part


@pytest.fixture
def steps_elsewhere(monkeypatch):
    """One step of each network on torch's meta device, which like a GPU refuses other tensors."""
    taken = []

    def one_step(name, module, steps, rate, train, validate=None):
        loss, _ = train()
        loss.backward()
        taken.append(loss.device.type)
        return []

    monkeypatch.setattr(device, "DEVICE", "meta")
    for module in (fitting, tuning):
        monkeypatch.setattr(module, "run_steps", one_step)
    return taken


@each_encoder
def test_an_encoder_learns_on_another_device(group, name, steps_elsewhere, tmp_path):
    with StoreWriter(tmp_path) as store:
        store.append(GROUPS[group], compact(rows(GROUPS[group], 2)))
        store.windows = table = pd.DataFrame({"label": ["background", "drone"]})
    table = table.assign(recording=[0, 1], view="whole", scene="a", copies=1, of_clip="drone")
    material = Material(Store(tmp_path), table, Store(tmp_path), table.label)
    own = {"camera": TrackExamples, "audio": SoundExamples, "radar": RadarExamples}[group]
    given = None, ORDER, TrainSettings(batch=8), np.random.default_rng(0)
    fitting.fit_encoder(build(group, name), fitting.Task(own(material, True), *given))
    assert set(steps_elsewhere) == {"meta"}


def test_the_backbone_learns_on_another_device(steps_elsewhere):
    rng = np.random.default_rng(0)
    tuning.tune_backbone(None, np.zeros((64, 64, 64), np.uint8), np.zeros(64, int), 1, rng)
    assert steps_elsewhere == ["meta"]
