"""Lets DVC see the starting model, whose path is a parameter and so cannot be a dependency."""

from pathlib import Path


def link_starting_model(folder: Path, model: Path | None) -> None:
    """`folder` is the dependency. DVC hashes it after the stage, and follows the link."""
    link = folder / "model.onnx"
    link.unlink(missing_ok=True)
    if model:
        link.symlink_to(model.absolute())
