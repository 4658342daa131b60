"""Lets DVC see a library that is installed in another version than its pin."""

from importlib.metadata import version
from pathlib import Path


def note_installed(requirements: Path) -> None:
    """Stages depend on the folders of pins. Such a library is listed in a file beside its pin."""
    for pins in requirements.glob("*/pins.txt"):
        lines = (line.partition("#")[0].partition("==") for line in pins.read_text().splitlines())
        pinned = {name.strip(): wanted.strip() for name, _, wanted in lines if wanted}
        # torch's builds differ only after the plus sign.
        found = {name: version(name).partition("+")[0] for name in pinned}
        note = pins.with_name("installed.txt")
        if others := [f"{name}=={found[name]}\n" for name in pinned if found[name] != pinned[name]]:
            note.write_text("".join(others))
        else:
            note.unlink(missing_ok=True)
