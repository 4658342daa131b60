"""Records of arrays, as a model file's metadata carry them."""

import base64
import io
from collections.abc import Mapping
from typing import NamedTuple, TypeVar, cast

import numpy as np

from skyfuse.vocabulary import Kind

Record = TypeVar("Record", bound=tuple)


def packed(records: Mapping[Kind, NamedTuple]) -> str:
    """As text, which is all that an ONNX file's metadata can hold."""
    arrays = {f"{kind}.{n}": a for kind, own in records.items() for n, a in own._asdict().items()}
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return base64.b64encode(file.getvalue()).decode()


def unpacked(text: str | None, record: type[Record]) -> dict[Kind, Record]:
    found: dict[Kind, dict[str, np.ndarray]] = {}
    for key, array in np.load(io.BytesIO(base64.b64decode(text))).items() if text else ():
        kind, name = key.split(".")
        found.setdefault(cast(Kind, kind), {})[name] = array
    return {kind: record(**arrays) for kind, arrays in found.items()}
