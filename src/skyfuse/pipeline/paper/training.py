"""Trains the paper's network as the paper does. A checkpoint each epoch lets it resume."""

from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from tqdm import tqdm

from skyfuse.files import atomic
from skyfuse.pipeline.corpus.corpus import SINGLE, TRAIN, VALIDATION, Corpus
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.learning.device import DEVICE
from skyfuse.pipeline.learning.loop import Progress
from skyfuse.pipeline.paper.features import SEQUENCE, Sequences
from skyfuse.pipeline.paper.network import PaperNetwork
from skyfuse.pipeline.paper.params import PaperSettings
from skyfuse.vocabulary import SkyfuseError

HALVE_AFTER, STOP_AFTER = 5, 20
"""Epochs without a better validation accuracy."""
BATCH_IN_SCORING = 8


def train_paper(
    corpus: Corpus, inputs: Store, settings: PaperSettings, seed: int, name: str, out: Path
) -> list[Progress]:
    """Write the weights of the best epoch, with a checkpoint beside them until then."""
    training, validation = (corpus.members(name, part, SINGLE) for part in (TRAIN, VALIDATION))
    if validation.empty:
        raise SkyfuseError(
            "The paper's network stops on validation: raise ingest.validation_share."
        )
    torch.manual_seed(seed)
    network = PaperNetwork(len(corpus.classes), settings.pool).to(DEVICE)
    optimizer = torch.optim.AdamW(network.parameters(), settings.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, "max", 0.5, HALVE_AFTER - 1)
    parts = {"network": network, "optimizer": optimizer, "schedule": schedule}
    state: dict = {"epoch": 0, "best_epoch": 0, "best_accuracy": -1.0, "history": []}
    path, checkpoint = out / f"{name}.pt", out / f".{name}.checkpoint"
    if checkpoint.exists():
        state = torch.load(checkpoint, DEVICE)
        for key, part in parts.items():
            part.load_state_dict(state[key])  # type: ignore[attr-defined]
        print(f"Resuming {name} after epoch {state['epoch']}")

    epochs = range(state["epoch"] + 1, settings.epochs + 1)
    for epoch in tqdm(epochs, name, unit="epoch", disable=None):
        if epoch - state["best_epoch"] > STOP_AFTER:
            break
        # Seeded by the epoch, so that a resumed run ends just as an unbroken one does.
        torch.manual_seed(seed * 100_000 + epoch)
        shuffled = training.iloc[torch.randperm(len(training)).numpy()]
        trained = _epoch(network.train(), optimizer, corpus, inputs, shuffled, settings.batch)
        logits = _logits(network, inputs, validation.recording.to_numpy())
        loss, accuracy = (float(each) for each in _score(logits, corpus, validation))
        schedule.step(accuracy)
        state["history"] += [(epoch, TRAIN, *trained), (epoch, VALIDATION, loss, accuracy)]
        if accuracy > state["best_accuracy"]:
            best = deepcopy(network.state_dict())
            state |= {"best_epoch": epoch, "best_accuracy": accuracy, "best": best}
        state |= {key: part.state_dict() for key, part in parts.items()}  # type: ignore[attr-defined]
        state["epoch"] = epoch
        with atomic(checkpoint) as partial:
            torch.save(state, partial)
    with atomic(path) as partial, partial.open("wb") as file:
        torch.save({"pool": settings.pool, "weights": state["best"]}, file)
    return [Progress("paper", *point) for point in state["history"]]


def paper_probabilities(
    corpus: Corpus, inputs: Store, path: Path, recordings: np.ndarray
) -> np.ndarray:
    saved = torch.load(path, DEVICE)
    network = PaperNetwork(len(corpus.classes), saved["pool"]).to(DEVICE)
    network.load_state_dict(saved["weights"])
    return _logits(network, inputs, recordings).double().softmax(dim=1).cpu().numpy()


def _epoch(
    network: PaperNetwork,
    optimizer: torch.optim.Optimizer,
    corpus: Corpus,
    inputs: Store,
    samples: pd.DataFrame,
    batch: int,
) -> list[float]:
    scores = []
    for start in range(0, len(samples), batch):
        rows = samples.iloc[start : start + batch]
        loss, accuracy = _score(network(_sequences(inputs, rows.recording)), corpus, rows)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        scores.append((loss.item(), accuracy.item()))
    return np.mean(scores, axis=0).tolist()


def _sequences(inputs: Store, recordings: np.ndarray | pd.Series) -> Tensor:
    rows = inputs.take(SEQUENCE, Sequences, np.asarray(recordings))
    return torch.from_numpy(rows.sequence).float().to(DEVICE)


@torch.no_grad()
def _logits(network: PaperNetwork, inputs: Store, recordings: np.ndarray) -> Tensor:
    """Copies get the same answer, so each recording is run once."""
    distinct, places = np.unique(recordings, return_inverse=True)
    batches = np.array_split(distinct, -(-len(distinct) // BATCH_IN_SCORING))
    return torch.cat([network.eval()(_sequences(inputs, batch)) for batch in batches])[places]


def _score(logits: Tensor, corpus: Corpus, samples: pd.DataFrame) -> tuple[Tensor, Tensor]:
    targets = torch.tensor(samples.label.map(corpus.classes.index).tolist(), device=DEVICE)
    return cross_entropy(logits, targets), (logits.argmax(dim=1) == targets).float().mean()
