from pathlib import Path

import pytest
from ruamel.yaml import YAML

from skyfuse.pipeline.params import Params
from skyfuse.vocabulary import SkyfuseError
from tools.recipe import flatten, read_recipe, set_params

ROOT = Path(__file__).parents[2]


def load(folder=ROOT):
    return YAML(typ="safe").load(folder / "params.yaml")


def test_params_yaml_and_the_docs_list_every_parameter():
    names = flatten(Params.checked(load()).model_dump())
    assert flatten(load()).keys() == names.keys()
    manual = (ROOT / "docs" / "pipeline.md").read_text()
    assert [name for name in names if name.split(".")[-1] not in manual] == []


def test_the_demos_recipe_is_valid_and_changes_something(tmp_path):
    (tmp_path / "params.yaml").write_text((ROOT / "params.yaml").read_text())
    set_params(tmp_path, read_recipe(ROOT, "demo"))
    assert Params.checked(load(tmp_path)) != Params.checked(load())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kl": {"bnis": 5}}, "kl.bnis: no such parameter"),
        ({"kl": {"bins": 0}}, "kl.bins: .*greater than or equal to 2"),
        ({"kl": {"bins": True}}, "kl.bins: .*integer"),
        ({"train": {"learning_rate": float("nan")}}, "train.learning_rate"),
        ({"train": {"encoders": {"audio": "ast"}}}, "encoders.audio is 'ast', .* harmonics, mlp"),
        ({"classes": ["drone", "bird"]}, "classes: .*background"),
    ],
)
def test_a_wrong_parameter_is_named(change, message):
    with pytest.raises(SkyfuseError, match=message):
        Params.checked(load() | change)
