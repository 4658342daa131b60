"""Makes the verifier's head from texts and drawn pictures alone, so every fold may use it."""

import re
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from ruamel.yaml import YAML
from safetensors import safe_open
from sentencepiece import SentencePieceProcessor
from sklearn.linear_model import LogisticRegression

from skyfuse.engine.archives import packed
from skyfuse.engine.graph import open_session
from skyfuse.engine.verifier.head import VerifierHead
from skyfuse.engine.verifier.network import PATCHES, SIDE_PX, Network, required
from skyfuse.engine.verifier.pin import Pin
from skyfuse.engine.verifier.siglip import write_text_half
from skyfuse.engine.verifier.weights import GRAPH, published
from skyfuse.pipeline.corpus.corpus import network_order
from skyfuse.pipeline.corpus.verified import write_head
from skyfuse.pipeline.simulate.pictures.views import view_of
from skyfuse.pipeline.workers import run_all

DESCRIPTIONS = Path(__file__).with_name("descriptions.yaml")
COVERED = 0.08
"""The share of a patch from which it shows a target. Arms and wings are thin."""
STIFFNESS = 1000.0
JOBS = 4


def pretrain_verifier(
    pin: Pin | None, classes: list[str], views: int, seed: int, out: Path
) -> None:
    out.mkdir(parents=True, exist_ok=True)
    if pin:
        network = required(pin)
        head = VerifierHead(*_subjects(pin, classes), *_locator(network, views, seed))
        write_head(out, pin, packed({"look": head}))


def _subjects(pin: Pin, classes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each subject's mean description over the forms, and its class."""
    listed, weights = YAML(typ="safe").load(DESCRIPTIONS), published(pin, True, print)
    named = [listed["subjects"].get(name, [f"a {name}"]) for name in network_order(classes)]
    texts = [form.format(each) for own in named for each in own for form in listed["forms"]]
    with safe_open(weights, "numpy") as file:
        scale = np.exp(file.get_tensor("logit_scale"))
        length = len(file.get_tensor("text_model.embeddings.position_embedding.weight"))
    # As SigLIP was trained: in lower case, without punctuation, and padded with its end mark.
    cutter = SentencePieceProcessor(model_file=str(pin.download("spiece.model")))
    pieces = np.full((len(texts), length), cutter.eos_id())
    for row, text in zip(pieces, texts, strict=True):
        own = cutter.encode(re.sub(r"[^\w ]", "", text.lower()))[: length - 1]
        row[: len(own)] = own
    with TemporaryDirectory() as folder:
        write_text_half(weights, graph := Path(folder, GRAPH))
        described = run_all("Describing", partial(_described, graph), np.array_split(pieces, JOBS))
    means = np.vstack(described).reshape(-1, len(listed["forms"]), described[0].shape[1]).mean(1)
    means *= scale / np.linalg.norm(means, axis=1, keepdims=True)
    return means, np.repeat(np.arange(len(named)), list(map(len, named)))


def _described(graph: Path, pieces: np.ndarray) -> np.ndarray:
    session = open_session(graph, 1)
    return np.vstack([session.run(None, {"pieces": each[None]})[0] for each in pieces])


def _locator(network: Network, views: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Early layers know an outline, and late ones what it is of. Each learns by itself, or the
    drawings' own look would be all that is learnt."""
    drawn = run_all("Locating", partial(_patches, network, seed), range(views))
    patches, covered = np.concatenate([p for p, _ in drawn], 1), np.hstack([c for _, c in drawn])
    maps, offsets = [], []
    for states in patches:
        mean, spread = states.mean(axis=0), states.std(axis=0) + 1e-6
        fitted = LogisticRegression(C=1 / STIFFNESS).fit((states - mean) / spread, covered)
        maps.append(fitted.coef_[0] / spread)
        offsets.append(fitted.intercept_[0] - maps[-1] @ mean)
    return np.array(maps, np.float32) / len(maps), np.array(np.mean(offsets), np.float32)


def _patches(network: Network, seed: int, number: int) -> tuple[np.ndarray, np.ndarray]:
    """The states of a drawn view's clear patches, and whether each shows its target."""
    network.get_ready()
    picture, cover = view_of(SIDE_PX, rng := np.random.default_rng([seed, number]))
    _, patches = network.run(picture, np.ones((PATCHES, PATCHES), bool))
    shares = cv2.resize(cover, (PATCHES, PATCHES), interpolation=cv2.INTER_AREA).ravel()
    clear = (shares > COVERED) | ((shares == 0) & (rng.random(len(shares)) < 0.4))
    return patches[:, clear], shares[clear] > 0
