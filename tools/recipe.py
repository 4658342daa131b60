"""A recipe is a file of values that replace those of params.yaml."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from skyfuse.vocabulary import SkyfuseError

Values = dict[str, Any]


def read_values(path: Path) -> Values:
    """A YAML file's values by dotted name, read as DVC reads it: 1e-4 is a number."""
    try:
        return flatten(YAML(typ="safe").load(path) or {})
    except (OSError, YAMLError) as error:
        raise SkyfuseError(f"{path} cannot be read: {error}") from error


def parse_values(settings: Iterable[str]) -> Values:
    """From NAME=VALUE, as `dvc exp run -S` takes them."""
    values = {}
    for setting in settings:
        name, equals, text = setting.partition("=")
        if not equals:
            raise SkyfuseError(f"write a parameter as NAME=VALUE, unlike {setting!r}")
        try:
            values[name] = YAML(typ="safe").load(text)
        except YAMLError as error:
            raise SkyfuseError(f"the value of {name} cannot be read: {error}") from error
    return values


def read_recipe(root: Path, name: str) -> Values:
    return read_values(root / "recipes" / f"{name}.yaml")


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Values:
    values: Values = {}
    for name, value in tree.items():
        if isinstance(value, Mapping):
            values |= flatten(value, f"{prefix}{name}.")
        else:
            values[f"{prefix}{name}"] = value
    return values


def set_params(root: Path, values: Values) -> None:
    """Write values, given by dotted name, into the params.yaml of `root`."""
    path = root / "params.yaml"
    paths = [name.split(".") for name in read_values(path)]
    known = {".".join(own[:end]) for own in paths for end in range(2, len(own) + 1)} | {
        own[0] for own in paths if len(own) == 1
    }
    if unknown := sorted(values.keys() - known):
        raise SkyfuseError(f"params.yaml has no parameter named {', '.join(unknown)}")
    yaml = YAML()
    params = yaml.load(path)
    for name, value in values.items():
        *sections, leaf = name.split(".")
        section = params
        for key in sections:
            section = section[key]
        section[leaf] = value
    yaml.dump(params, path)
