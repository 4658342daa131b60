"""dvc.yaml lists the code that each stage runs, and the libraries that it runs on."""

import ast
import filecmp
import shutil
import subprocess
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import grimp
import pytest
from ruamel.yaml import YAML

from skyfuse.pipeline.pins import note_installed

ROOT = Path(__file__).parents[2]
STAGES = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]
# These check the parameters, or choose where work is done and whether it is cached.
CHANGE_NO_RESULT = {"skyfuse.cluster", "skyfuse.machine"} | {
    f"skyfuse.pipeline.{name}" for name in ("libraries", "params", "pins", "workers")
}
PINNED_IN = {"torch": "network", "onnx": "network", "onnxruntime": "network", "numpy": "data"}
PINNED_IN |= {"matplotlib": "plots", "jinja2": "plots"}


@pytest.fixture(scope="module")
def graph():
    options = {"include_external_packages": True, "exclude_type_checking_imports": True}
    graph = grimp.build_graph("skyfuse", cache_dir=None, **options)
    for module in CHANGE_NO_RESULT:
        graph.remove_module(module)
    return graph


def imported_by(stage, graph):
    nodes = ast.walk(ast.parse((ROOT / "stages" / f"{stage}.py").read_text()))
    names = {
        name
        for node in nodes
        if isinstance(node, ast.ImportFrom)
        for name in (node.module, *(f"{node.module}.{each.name}" for each in node.names))
    }
    direct = names & graph.modules
    return direct.union(*map(graph.find_upstream_modules, direct))


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_depends_on_all_that_it_imports(stage, graph):
    modules, listed = imported_by(stage, graph), [ROOT / each for each in STAGES[stage]["deps"]]
    files = [Path(find_spec(name).origin) for name in modules if name.startswith("skyfuse.")]
    files += [ROOT / "requirements" / PINNED_IN[name] for name in modules & PINNED_IN.keys()]
    assert len(files) > 3
    assert [str(file) for file in files if not any(map(file.is_relative_to, listed))] == []


def test_a_library_in_another_version_than_its_pin_changes_the_folder(tmp_path):
    pins = tmp_path / "data" / "pins.txt"
    pins.parent.mkdir()
    pins.write_text(f"# Pins\nnumpy==0.1\nscipy=={version('scipy')}  # Why\n")
    note_installed(tmp_path)
    assert pins.with_name("installed.txt").read_text() == f"numpy=={version('numpy')}\n"
    pins.write_text(f"numpy=={version('numpy')}\n")
    note_installed(tmp_path)
    assert list(pins.parent.iterdir()) == [pins]


def test_a_clone_with_autocrlf_has_the_same_bytes(tmp_path):
    def git(*arguments):
        settings = ["-c", "core.autocrlf=true", "-c", "user.name=a", "-c", "user.email=a@b"]
        subprocess.run(["git", *settings, *arguments], cwd=tmp_path, check=True)

    names = [".gitattributes", "Makefile", ".ci/run", "stages/ingest.py", "data/catalogue.csv"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    for command in ("init -q", "add .", "commit -qm a", "clone -q . clone"):
        git(*command.split())
    assert filecmp.cmpfiles(ROOT, tmp_path / "clone", names, shallow=False)[0] == names
