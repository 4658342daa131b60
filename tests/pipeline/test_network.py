from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
import torch

from making import shipped_backbone
from skyfuse.engine.graph import Graph
from skyfuse.engine.model_file import SHIPPED, ModelInfo, read_model, write_model
from skyfuse.engine.runtime import Runtime, pad_tokens
from skyfuse.pipeline.backbone.network import Backbone
from skyfuse.pipeline.fusion.network import Fusion, Network
from skyfuse.pipeline.learning.export import backbone_graph, load_network, to_graph
from skyfuse.pipeline.learning.layers import WIDTH
from skyfuse.pipeline.learning.loop import tensors
from skyfuse.pipeline.paper.evaluation import paper_size
from skyfuse.pipeline.scoring.untrained import untrained_fusion
from skyfuse.sensors.front_ends import INPUTS, FeatureSettings
from skyfuse.sensors.video.records import Appearance, PicturedTracks

CLASSES = ["airplane", "background", "bird", "drone", "helicopter"]
SENSOR_OF = {"track": "visible", "sound": "audio", "radar": "radar"}


@pytest.fixture(scope="module")
def backbone():
    return shipped_backbone()


def rows(kind, count=3):
    rng = np.random.default_rng(0)
    shapes = INPUTS[kind].shapes().items()
    return INPUTS[kind](**{name: rng.random((count, *shape), "f4") for name, shape in shapes})


def evidence(*values):
    return np.pad(np.float32(values), [(0, 0), (WIDTH, 0)])


def fused(*window):
    return Fusion(2)(*map(torch.from_numpy, pad_tokens([window], WIDTH + 2)))[0][0].tolist()


def test_onnx_and_torch_agree_on_the_shipped_model():
    (network, _), runtime = load_network(SHIPPED), Runtime(*read_model(SHIPPED))
    window = []
    with torch.no_grad():
        for kind, sensor in SENSOR_OF.items():
            tokens = runtime.encode(sensor, rows(kind))
            expected = network.get_submodule(kind)(**tensors(rows(kind))).numpy()
            assert tokens == pytest.approx(expected, rel=1e-3, abs=1e-3)
            window.append((sensor, tokens))
        windows = [window, window[:1], []]
        expected, _ = network.fusion(*map(torch.from_numpy, pad_tokens(windows, WIDTH + 4)))
    assert np.delete(runtime.fuse(windows)[0], 1, 1) == pytest.approx(expected.numpy(), abs=1e-2)


def test_torch_recovers_every_weight_from_a_model_file(tmp_path, backbone):
    network = Network(4)
    info = ModelInfo(classes=CLASSES, features=FeatureSettings(), trained_on=[])
    write_model(tmp_path / "model.onnx", to_graph(network, backbone), info)
    recovered, _ = load_network(tmp_path / "model.onnx")
    torch.testing.assert_close(recovered.state_dict(), network.state_dict(), rtol=0, atol=0)


def test_the_backbone_describes_a_track_in_onnx_as_in_torch_and_at_any_exposure():
    torch.manual_seed(0)
    backbone, tracks = Backbone(), PicturedTracks.zeros(20)
    tracks.pictures[:] = np.random.default_rng(0).uniform(0, 200, tracks.pictures.shape)
    for _ in range(30):  # Untrained, it would describe all pictures alike.
        backbone(torch.from_numpy(tracks.pictures[:4]))
    seen = Graph(backbone_graph(backbone)).see(tracks).arrays()
    expected = backbone.eval()(torch.from_numpy(tracks.pictures + 50))
    for name, values in zip(Appearance.shapes(), expected, strict=True):
        assert seen[name].std(axis=0).max() > 0.005
        assert seen[name] == pytest.approx(values.detach().numpy(), rel=1e-3, abs=1e-3)


def test_every_weight_gets_a_gradient():
    network = Network(4)
    torch.nn.init.normal_(network.fusion.revise.weight, std=0.1)
    tokens = torch.cat([network.get_submodule(kind)(**tensors(rows(kind))) for kind in INPUTS])
    votes = network.track.namer(tensors(rows("track"))).votes
    fused, _ = network.fusion(tokens[None], torch.arange(9)[None] % 4)
    (fused.sum() + votes.sum()).backward()
    for name, weights in network.named_parameters():
        assert weights.grad.isfinite().all() and weights.grad.any(), name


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
    assert np.abs(trained - plain).max() > 0.1


def test_the_papers_network_is_counted_with_its_attention():
    size = paper_size(5, pool=1)
    assert size["parameters"] == 1_747_205
    per_layer = 1000 * (4 * 256 * 256 + 2 * 256 * 1024) + 2 * 1000 * 1000 * 256
    assert size["gflops"] == pytest.approx(2 * (2 * per_layer + 1000 * 128 * 256) / 1e9, rel=1e-3)


def test_birds_do_not_outvote_a_clear_drone(tmp_path, backbone):
    info = ModelInfo(classes=CLASSES, features=FeatureSettings(), trained_on=[])
    write_model(tmp_path / "model.onnx", to_graph(Network(4), backbone), info)
    bird, drone, unsure = [-9.0, 6, -2, -9], [-9.0, -2, 4, -9], [-9.0, 3, 4, -9]
    windows = [[("visible", evidence(bird, bird, other))] for other in (drone, unsure)]
    of_windows, of_tokens = Runtime(*read_model(tmp_path / "model.onnx")).fuse(windows)
    assert [CLASSES[index] for index in of_windows.argmax(axis=1)] == ["drone", "bird"]
    assert [CLASSES[index] for index in of_tokens[0].argmax(axis=1)] == ["bird", "bird", "drone"]


def test_the_encoder_in_the_docs_runs_though_it_leaves_an_input_unused(tmp_path, backbone):
    page = (Path(__file__).parents[2] / "docs" / "experiments.md").read_text()
    defined, network = {}, Network(4)
    exec(dedent(page.split("```python")[1].split("```")[0]), defined)
    network.sound = defined["MeanSpectrum"](4)
    info = ModelInfo(classes=CLASSES, features=FeatureSettings(), trained_on=[])
    write_model(tmp_path / "model.onnx", to_graph(network, backbone), info)
    tokens = Runtime(*read_model(tmp_path / "model.onnx")).encode("audio", rows("sound"))
    expected = network.eval().sound(**tensors(rows("sound"))).detach().numpy()
    assert tokens == pytest.approx(expected, abs=1e-4)
