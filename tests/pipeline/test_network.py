from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from making import shipped_backbone
from skyfuse.engine.graph import Graph
from skyfuse.engine.model_file import SHIPPED, ModelInfo, read_model, write_model
from skyfuse.engine.runtime import Runtime, pad_tokens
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
from skyfuse.pipeline.fusion import training as fusing
from skyfuse.pipeline.fusion.assembly import export_fusion
from skyfuse.pipeline.fusion.network import Fusion
from skyfuse.pipeline.learning import device
from skyfuse.pipeline.learning.export import joined
from skyfuse.pipeline.learning.layers import WIDTH
from skyfuse.pipeline.params import EncoderSettings, TrainSettings
from skyfuse.pipeline.scoring.untrained import untrained_fusion
from skyfuse.sensors.front_ends import INPUTS, FeatureSettings
from skyfuse.sensors.video.records import Appearance, PicturedTracks

CLASSES = ["airplane", "background", "bird", "drone", "helicopter"]
SENSOR_OF = {"track": "visible", "sound": "audio", "radar": "radar"}
ORDER = network_order(CLASSES)
FILES = sorted(Path(encoders.__file__).parent.glob("*/networks/[!_]*.py"))
each_encoder = pytest.mark.parametrize(("group", "name"), [(f.parts[-3], f.stem) for f in FILES])


def build(group, name):
    settings = TrainSettings(encoders=EncoderSettings(**{group: name}))
    return fitting.build_encoder(group, settings, ORDER)


def runtime_of(path, fusion, **given):
    own = {group: given.get(group) or build(group, "mlp") for group in GROUPS}
    parts = [export_encoder(encoder, GROUPS[group]) for group, encoder in own.items()]
    graph = joined([*parts, export_fusion(fusion, 4), shipped_backbone()])
    write_model(path, graph, ModelInfo(classes=CLASSES, features=FeatureSettings(), trained_on=[]))
    return Runtime(*read_model(path))


def rows(kind, count=3):
    rng = np.random.default_rng(0)
    shapes = INPUTS[kind].shapes().items()
    return INPUTS[kind](**{name: rng.random((count, *shape), "f4") for name, shape in shapes})


def evidence(*values):
    return np.pad(np.float32(values), [(0, 0), (WIDTH, 0)])


def fused(*window):
    return Fusion(2)(*map(torch.from_numpy, pad_tokens([window], WIDTH + 2)))[0][0].tolist()


@each_encoder
def test_a_model_file_answers_as_its_networks_do_in_torch(group, name, tmp_path):
    encoder, fusion, kind = build(group, name).eval(), Fusion(4), GROUPS[group]
    torch.nn.init.normal_(fusion.revise.weight, std=0.1)
    runtime = runtime_of(tmp_path / "model.onnx", fusion, **{group: encoder})
    tokens = runtime.encode(SENSOR_OF[kind], rows(kind))
    windows = [[(SENSOR_OF[kind], tokens), ("thermal", tokens[:1])], []]
    with torch.no_grad():
        expected = fitting.encode(encoder, rows(kind)).numpy()
        fused, _ = fusion(*map(torch.from_numpy, pad_tokens(windows, WIDTH + 4)))
    assert tokens == pytest.approx(expected, rel=1e-3, abs=1e-3)
    assert np.delete(runtime.fuse(windows)[0], 1, 1) == pytest.approx(fused.numpy(), abs=1e-2)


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
    encoder, fusion, own = build(group, name), Fusion(4), rows(GROUPS[group], 4)
    torch.nn.init.normal_(fusion.revise.weight, std=0.1)
    total = fusion(fitting.encode(encoder, own)[None], torch.arange(4)[None])[0].sum()
    if namer := getattr(encoder, "namer", None):
        total += namer(device.tensors(own)).votes.sum()
    total.backward()
    for part, weights in [*encoder.named_parameters(), *fusion.named_parameters()]:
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
    for module in (fitting, fusing, tuning):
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


def test_the_backbone_and_the_transformer_learn_on_another_device(steps_elsewhere):
    rng = np.random.default_rng(0)
    tuning.tune_backbone(None, np.zeros((64, 64, 64), np.uint8), np.zeros(64, int), 1, rng)
    moment = fusing.Moment(device.tensor(evidence([1, 2, 3, 4])), device.tensor([0]), "drone")
    fusing.fit_fusion(Fusion(4).to("meta"), [moment], ORDER, TrainSettings(), rng)
    assert steps_elsewhere == ["meta", "meta"]


def test_sensors_combine_as_independent_witnesses():
    camera = ("visible", evidence([2.0, -1.0]))
    assert fused(camera) == pytest.approx([2, -1], abs=1e-3)
    assert fused(camera, ("audio", evidence([-15.0, -15.0]))) == pytest.approx([2, -1], abs=1e-3)
    both = np.log((1 + np.exp([2, -1])) ** 2 - 1)
    assert fused(camera, ("thermal", camera[1])) == pytest.approx(both, abs=1e-3)
    assert max(fused()) < -20


def test_the_untrained_baseline_is_the_odds_rule_and_the_trained_one_is_not():
    graph, info = read_model(SHIPPED)
    window = [("visible", evidence([2.0, -1, 0, 1])), ("audio", evidence([1.0, 0, -1, 2]))]
    rule = np.log((1 + np.exp([2, -1, 0, 1])) * (1 + np.exp([1, 0, -1, 2])) - 1)
    plain, trained = (
        Runtime(g, info).fuse([window])[0][0] for g in (untrained_fusion(graph), graph)
    )
    assert np.delete(plain, 1) == pytest.approx(rule, abs=1e-3)
    assert np.abs(trained - plain).max() > 0.01


def test_birds_do_not_outvote_a_clear_drone(tmp_path):
    bird, drone, unsure = [-9.0, 6, -2, -9], [-9.0, -2, 4, -9], [-9.0, 3, 4, -9]
    windows = [[("visible", evidence(bird, bird, other))] for other in (drone, unsure)]
    of_windows, of_tokens = runtime_of(tmp_path / "model.onnx", Fusion(4)).fuse(windows)
    assert [CLASSES[index] for index in of_windows.argmax(axis=1)] == ["drone", "bird"]
    assert [CLASSES[index] for index in of_tokens[0].argmax(axis=1)] == ["bird", "bird", "drone"]
