"""A small network of SigLIP's build with random weights, a model that uses it, and a hub for it."""

import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from safetensors.numpy import save_file

from skyfuse.engine.archives import packed, unpacked
from skyfuse.engine.lesson import REPLAY_KEY, ReplayExamples
from skyfuse.engine.loading import load
from skyfuse.engine.model_file import SHIPPED, write_model
from skyfuse.engine.verifier.head import VerifierHead
from skyfuse.engine.verifier.pin import HEAD_KEY, Pin
from skyfuse.engine.verifier.weights import PUBLISHED
from skyfuse.files import file_digest

WIDTH, LAYERS, LENGTH, PIECES = 64, 4, 16, 64


def write_weights(folder):
    """Returns their pin, and the tensors."""
    rng, shapes = np.random.default_rng(0), {}

    def part(name, *shape):
        shapes.update({f"{name}.weight": shape, f"{name}.bias": shape[:1]})

    def mlp(name):
        part(f"{name}.fc1", 2 * WIDTH, WIDTH)
        part(f"{name}.fc2", WIDTH, 2 * WIDTH)

    for half, length in (("vision_model", 196), ("text_model", LENGTH)):
        shapes[f"{half}.embeddings.position_embedding.weight"] = length, WIDTH
        for name in (f"{half}.encoder.layers.{number}" for number in range(LAYERS)):
            mlp(f"{name}.mlp")
            for each in ("q", "k", "v", "out"):
                part(f"{name}.self_attn.{each}_proj", WIDTH, WIDTH)
            for each in (1, 2):
                part(f"{name}.layer_norm{each}", WIDTH)
    head = "vision_model.head"
    for name in ("vision_model.post_layernorm", f"{head}.layernorm", "text_model.final_layer_norm"):
        part(name, WIDTH)
    for name in (f"{head}.attention.out_proj", "text_model.head"):
        part(name, WIDTH, WIDTH)
    part("vision_model.embeddings.patch_embedding", WIDTH, 3, 16, 16)
    mlp(f"{head}.mlp")
    shapes |= {f"{head}.probe": (1, 1, WIDTH), "logit_scale": (1,)}
    shapes[f"{head}.attention.in_proj_weight"] = 3 * WIDTH, WIDTH
    shapes[f"{head}.attention.in_proj_bias"] = (3 * WIDTH,)
    shapes["text_model.embeddings.token_embedding.weight"] = PIECES, WIDTH
    tensors = {
        name: rng.normal("norm" in name and "weight" in name, 0.15, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    folder.mkdir(parents=True, exist_ok=True)
    save_file(tensors, folder / PUBLISHED)
    sha256 = file_digest(folder / PUBLISHED)
    return Pin(repository="test/small", revision="a" * 40, sha256=sha256, megabytes=1), tensors


def write_model_for(pin, path):
    """The shipped model, with a head for which every picture is a little like a drone."""
    shipped, classes = load(SHIPPED), np.array([0, 1, 2, 4, *[3] * 40])
    subjects, locator = np.zeros((len(classes), WIDTH), "f4"), np.zeros((1, WIDTH), "f4")
    replayed = unpacked(shipped.graph.metadata(REPLAY_KEY), ReplayExamples)
    replayed.pop("look", None)
    head = VerifierHead(subjects, classes, locator, np.array(0, "f4"))
    entries = {HEAD_KEY: packed({"look": head}), REPLAY_KEY: packed(replayed)}
    info = shipped.info.model_copy(update={"verifier": pin})
    write_model(path, shipped.graph.content, info, entries)
    return path


class Hub(ThreadingHTTPServer):
    """On loopback. It serves a folder's files as the Hugging Face hub does, once it is `open`."""

    def __init__(self, folder):
        self.folder, self.requests, self.open = folder, [], threading.Event()
        self.open.set()
        super().__init__(("127.0.0.1", 0), _Handler)

    def environment(self, home):
        own = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "SKYFUSE_VER"))}
        address = f"http://127.0.0.1:{self.server_port}"
        return own | {"HF_HOME": str(home), "HF_ENDPOINT": address, "NO_PROXY": "127.0.0.1"}


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path, dict(self.headers)))
        self.server.open.wait()
        *_, revision, name = self.path.split("/")
        if not (path := self.server.folder / name).is_file():
            return self.send_error(404)
        self.send_response(200)
        self.send_header("ETag", f'"{file_digest(path)}"')
        self.send_header("X-Repo-Commit", revision)
        self.send_header("Content-Length", str(path.stat().st_size))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(path.read_bytes())

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with Hub(folder) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        yield hub
        hub.open.set()
        hub.shutdown()
