"""The verifier's graph, and how its weights come to a machine."""

import json
import shutil
import socket

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from making import write_video
from scenery import sky
from skyfuse.engine.graph import open_session
from skyfuse.engine.verifier.siglip import write_picture_half
from skyfuse.engine.verifier.weights import PUBLISHED
from small_verifier import LAYERS, WIDTH, serving, write_model_for, write_weights
from stand_in import write_sound
from watching import Watch, skyfuse, stored, until

ABSENT = "without the verifier"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verifier")
    pin, _ = write_weights(folder / "hub")
    write_model_for(pin, folder / "model.onnx")
    frames = sky([lambda frame: (60 + 3 * frame, 100)], radius=24, frames=60)
    write_video(folder / "a.mp4", frames)
    return folder


@pytest.fixture
def hub(made, tmp_path):
    with serving(shutil.copytree(made / "hub", tmp_path / "hub")) as server:
        yield server


@pytest.fixture
def run(made, hub, tmp_path):
    def run(command, *arguments, home="home", **variables):
        environment = hub.environment(tmp_path / home) | variables
        return skyfuse(command, "--model", made / "model.onnx", *arguments, env=environment)

    return run


def used(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line)["verifier"] for line in result.stdout.splitlines()]


def in_torch(tensors, picture, heeded):
    own = {name.removeprefix("vision_model."): torch.tensor(v) for name, v in tensors.items()}

    def pair(name):
        return own[f"{name}.weight"], own[f"{name}.bias"]

    def norm(x, name):
        return F.layer_norm(x, [WIDTH], *pair(name), 1e-6)

    def mlp(x, name):
        wide = F.gelu(F.linear(x, *pair(f"{name}.fc1")), approximate="tanh")
        return F.linear(wide, *pair(f"{name}.fc2"))

    x = F.conv2d(torch.tensor(picture), *pair("embeddings.patch_embedding"), 16).flatten(2).mT
    x = x + own["embeddings.position_embedding.weight"]
    for name in (f"encoder.layers.{number}" for number in range(LAYERS)):
        read = norm(x, f"{name}.layer_norm1")
        parts = (F.linear(read, *pair(f"{name}.self_attn.{each}_proj")) for each in "qkv")
        x = x + F.linear(
            F.scaled_dot_product_attention(*parts), *pair(f"{name}.self_attn.out_proj")
        )
        x = x + mlp(norm(x, f"{name}.layer_norm2"), f"{name}.mlp")
    pool = torch.nn.MultiheadAttention(WIDTH, 1, batch_first=True)
    pool.load_state_dict({name: own[f"head.attention.{name}"] for name in pool.state_dict()})
    x = norm(x, "post_layernorm")[:, heeded]
    x = pool(own["head.probe"], x, x)[0]
    return F.normalize(x + mlp(norm(x, "head.layernorm"), "head.mlp"), dim=2).detach().numpy()


def test_the_graph_in_integers_describes_the_heeded_patches_as_torch_does(tmp_path):
    _, tensors = write_weights(tmp_path)
    write_picture_half(tmp_path / PUBLISHED, tmp_path / "graph.onnx")
    session = open_session(tmp_path / "graph.onnx", 1)
    picture = np.random.default_rng(0).uniform(-1, 1, (1, 3, 224, 224)).astype("f4")
    found, true = [], []
    for heeded in (np.arange(196) < 3, np.arange(196) > 190):
        feed = {"picture": picture, "heeded": heeded}
        found.append(session.run(None, feed)[0].ravel())
        true.append(in_torch(tensors, picture, heeded).ravel())
    assert np.diag(np.dot(found, np.transpose(true))).min() > 0.995 > 0.95 > true[0] @ true[1]


def test_a_camera_fetches_them_once_and_sends_no_token(made, hub, run):
    first = run("predict", "--json", made / "a.mp4", made / "a.mp4", HF_TOKEN="secret")
    assert used(first) == ["test/small"] * 2
    assert first.stderr.count("test/small (1 MB)") == 1 and ABSENT not in first.stderr
    assert {path for _, path, _ in hub.requests} == {f"/test/small/resolve/{'a' * 40}/{PUBLISHED}"}
    assert "secret" not in str(hub.requests)
    hub.requests.clear()
    again = run("predict", "--json", made / "a.mp4")
    assert (used(again), again.stderr, hub.requests) == (["test/small"], "", [])


def test_sound_needs_none(hub, run, tmp_path):
    result = run("predict", "--json", write_sound(tmp_path / "a.wav"))
    assert (used(result), result.stderr, hub.requests) == ([None], "", [])


@pytest.mark.parametrize(
    ("options", "variables", "told"),
    [
        (["--verifier", "cached"], {}, 1),
        ([], {"HF_HUB_OFFLINE": "1"}, 1),
        ([], {"SKYFUSE_VERIFIER": "off"}, 0),
    ],
)
def test_a_download_can_be_forbidden(made, hub, run, options, variables, told):
    result = run("predict", "--json", *options, made / "a.mp4", made / "a.mp4", **variables)
    assert (used(result), result.stderr.count(ABSENT), hub.requests) == ([None] * 2, told, [])


def test_without_a_network_there_is_one_try_and_one_line(made, run):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        result = run("predict", "--json", made / "a.mp4", made / "a.mp4", HF_ENDPOINT=address)
    (line,) = result.stderr.splitlines()
    assert used(result) == [None] * 2 and ABSENT in line and "cannot be downloaded" in line


def test_other_weights_are_refused_and_not_kept(made, hub, run):
    with (hub.folder / PUBLISHED).open("ab") as file:
        file.write(b"!")
    result = run("predict", "--json", made / "a.mp4")
    assert used(result) == [None] and "checksum is wrong" in result.stderr
    assert run("fetch").returncode == 1
    shutil.copy(made / "hub" / PUBLISHED, hub.folder)
    assert run("fetch").returncode == 0


def test_they_are_carried_to_a_site_in_a_folder(made, hub, run, tmp_path):
    def at_the_site(folder):
        return run(
            "predict", "--json", "--verifier", folder, made / "a.mp4", home=folder.name + "2"
        )

    assert run("fetch", "--to", tmp_path / "stick").returncode == 0
    hub.requests.clear()
    assert used(at_the_site(tmp_path / "stick")) == used(at_the_site(hub.folder)) == ["test/small"]
    next(tmp_path.glob("stick/*/verifier.data")).write_bytes(b"cut")
    damaged = at_the_site(tmp_path / "stick")
    assert used(damaged) == [None] and "neither a whole" in damaged.stderr
    assert at_the_site(tmp_path / "mistyped").returncode == 2
    assert hub.requests == []


def test_a_watch_does_not_wait_for_them_and_its_events_say_which_was_used(made, hub, tmp_path):
    (tmp_path / "in").mkdir()
    speck = sky([lambda frame: (60 + frame, 100 + frame // 2)], frames=120)
    write_video(tmp_path / "speck.mp4", speck)
    options = "--model", made / "model.onnx", "--store", tmp_path / "store", "--listen", "off"
    hub.open.clear()
    shutil.copy(tmp_path / "speck.mp4", tmp_path / "in" / "20260701_120000Z.mp4")
    with Watch(tmp_path / "in", *options, env=hub.environment(tmp_path / "home")) as watch:
        until(lambda: any(line["type"] == "end" for line in watch.lines) and hub.requests)
        hub.open.set()
        until(lambda: any("in use from now on" in line for line in watch.log))
        write_video(tmp_path / "later.mp4", speck[::-1])
        (tmp_path / "later.mp4").rename(tmp_path / "in" / "20260701_130000Z.mp4")
        until(lambda: sum(line["type"] == "end" for line in watch.lines) > 1)
    first, *_, last = stored(tmp_path / "store")
    assert (first["verifier"], last["verifier"]) == (None, "test/small")
