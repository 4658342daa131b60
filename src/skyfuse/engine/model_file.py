"""The model file: an ONNX graph whose last metadata entries are its description and a checksum."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field

from skyfuse.engine.verifier.pin import Pin
from skyfuse.files import atomic
from skyfuse.sensors.front_ends import FeatureSettings
from skyfuse.vocabulary import Settings, SkyfuseError

FORMAT_VERSION = 5
SHIPPED = Path(__file__).parents[1] / "release" / "model.onnx"
LARGEST_BYTES = 500_000_000
INFO_KEY, CHECKSUM_KEY = "skyfuse", "skyfuse_sha256"
_CHECKSUM_HEAD = b"rR\n\x0e" + CHECKSUM_KEY.encode() + b"\x12@"
"""What ONNX writes before the 64 digits. The checksum is of all that lies before this."""
LOWEST_THRESHOLD = 0.5
"""Below this, background is likelier than all else together."""


class Persistence(Settings):
    """How targets end, and which are one event."""

    end: Annotated[float, Field(gt=0, le=LOWEST_THRESHOLD)] = 0.4
    linger_s: Annotated[float, Field(ge=2, le=600)] = 6.0
    """A target that has been below `end`, or unseen, for this long has gone."""
    together_s: Annotated[float, Field(ge=0, le=600)] = 2.0
    """Targets of one class that appear this soon after one another are one event."""


class DecisionSettings(Persistence):
    start: Annotated[float, Field(gt=0, le=1)] = LOWEST_THRESHOLD
    """The probability of flying at which a target starts. Training calibrates it."""


class ModelInfo(Settings):
    format_version: int = FORMAT_VERSION
    classes: list[str]
    features: FeatureSettings
    """These choose the front ends, so a file is always fed as it was trained."""
    decision: DecisionSettings = DecisionSettings()
    verifier: Pin | None = None
    """The weights that its verifier's head was made for. They are not in the file."""
    trained_on: list[str]
    """The SHA-256 of each file and of its decoded content."""
    added: int = 0
    """How many of the classes, at their end, were taught and are unknown to the network."""

    @property
    def can_be_taught(self) -> bool:
        return isinstance(self.features, FeatureSettings)


def read_model(path: Path) -> tuple[bytes, int, bytes]:
    """The ONNX model, its format's version, and its description as JSON."""
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise SkyfuseError(f"{path} is too large to be a skyfuse model")
        content = path.read_bytes()
    except OSError as error:
        raise SkyfuseError(f"the model {path} cannot be read: {error.strerror}") from error
    body = content[: -len(_CHECKSUM_HEAD) - 64]
    if content[len(body) :] != _CHECKSUM_HEAD + hashlib.sha256(body).hexdigest().encode():
        raise SkyfuseError(f"{path} is damaged, or is not a skyfuse model: its checksum is wrong")
    # Read without ONNX Runtime, which might not even load a newer graph.
    text = body[body.rfind(b'{"format_version"') :]
    version = json.loads(text)["format_version"]
    if version > FORMAT_VERSION:
        raise SkyfuseError(
            f"{path} has model format {version}, which is newer than this skyfuse can read "
            f"({FORMAT_VERSION}). Upgrade skyfuse."
        )
    return content, version, text


def classes_of(path: Path) -> list[str]:
    return json.loads(read_model(path)[2])["classes"]


def write_model(
    path: Path, graph: bytes, info: ModelInfo, entries: Mapping[str, str] | None = None
) -> None:
    """The graph's other metadata stay, unless `entries` replaces them."""
    import onnx  # It is slow to load, and predicting does without.

    def serialised(entries: Mapping[str, str]) -> bytes:
        """Protocol buffers merge when joined, so these become the last of the metadata."""
        own = [onnx.StringStringEntryProto(key=key, value=text) for key, text in entries.items()]
        return onnx.ModelProto(metadata_props=own).SerializeToString()

    model = onnx.load_from_string(graph)
    kept = {e.key: e.value for e in model.metadata_props if e.key not in (INFO_KEY, CHECKSUM_KEY)}
    del model.metadata_props[:]
    described = {**kept, **(entries or {}), INFO_KEY: info.model_dump_json(exclude_none=True)}
    body = model.SerializeToString() + serialised(described)
    with atomic(path) as partial:
        partial.write_bytes(body + serialised({CHECKSUM_KEY: hashlib.sha256(body).hexdigest()}))
