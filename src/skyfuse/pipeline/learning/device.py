"""Where networks learn: on a GPU if there is one. What they export runs anywhere."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from skyfuse.sensors.common.rows import Rows

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def start_torch(seed: int, threads: int = 1) -> None:
    """A fixed number of threads gives the same sums, and the same model, on any number of cores."""
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)


def tensor(values: np.ndarray | Sequence) -> Tensor:
    return torch.as_tensor(values, device=DEVICE)


def tensors(rows: Rows) -> dict[str, Tensor]:
    return {name: tensor(array).float() for name, array in rows.arrays().items()}
