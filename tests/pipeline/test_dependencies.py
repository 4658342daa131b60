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
from dvc.repo import Repo

from skyfuse.pipeline.pins import note_installed
from tools.pipeline import scratch_copy

ROOT = Path(__file__).parents[2]
# These check the parameters, name things, or choose where work is done and whether it is cached.
CHANGE_NO_RESULT = {f"skyfuse.{name}" for name in ("cluster", "files", "machine", "vocabulary")}
CHANGE_NO_RESULT |= {"skyfuse.sensors.front_ends"} | {
    f"skyfuse.pipeline.{name}" for name in ("costs", "libraries", "params", "pins", "workers")
}
OF_SENSOR = {
    "camera": ["sensors.video"],
    "audio": ["sensors.sound", "pipeline.simulate.sounds"],
    "radar": ["sensors.radar", "pipeline.simulate.radar"],
}
OPEN_NO_RECORDING = {"calibrate", "pretrain_sound", "release", "train", "train_fusion"}
OPEN_NO_RECORDING |= {"pretrain_verifier"}
NEED_NO_ROWS = {"fuse", "kl_report", "split"}
PINNED_IN = {"torch": "network", "onnx": "network", "onnxruntime": "network", "numpy": "data"}
PINNED_IN |= {"matplotlib": "plots", "jinja2": "plots"}


@pytest.fixture(scope="module")
def graph():
    options = {"include_external_packages": True, "exclude_type_checking_imports": True}
    graph = grimp.build_graph("skyfuse", cache_dir=None, **options)
    for module in CHANGE_NO_RESULT:
        graph.remove_module(module)
    return graph


def imported_by(script, group, graph):
    nodes = ast.walk(ast.parse((ROOT / "stages" / f"{script}.py").read_text()))
    names = {
        name
        for node in nodes
        if isinstance(node, ast.ImportFrom)
        for name in (node.module, *(f"{node.module}.{each.name}" for each in node.names))
    }
    direct = names & graph.modules
    if script in ("train", "pretrain_sound"):  # The encoder is imported by its name.
        direct |= graph.find_descendants(f"skyfuse.pipeline.encoders.{group or 'audio'}")
    # A stage does not run all that it imports: not another sensor's code, nor always the readers.
    idle = [name for other, own in OF_SENSOR.items() if group not in ("", other) for name in own]
    idle += ["read"] * (script in OPEN_NO_RECORDING) + ["sensors"] * (script in NEED_NO_ROWS)
    modules = direct.union(*map(graph.find_upstream_modules, direct))
    return {name for name in modules if not name.removeprefix("skyfuse.").startswith(tuple(idle))}


def test_a_stage_depends_on_all_that_it_imports(graph, tmp_path):
    with Repo(str(scratch_copy(ROOT, tmp_path))) as repo:
        stages = [
            stage for stage in repo.index.stages if stage.path.endswith(f"{tmp_path}/dvc.yaml")
        ]
    assert len(stages) > 20
    missing = {}
    # What the download writes is checked against checksums, so its code changes no result.
    for stage in stages[1:]:
        script, *given = stage.cmd.partition("stages/")[2].replace(".py", "").split()
        modules = imported_by(script, "".join(OF_SENSOR.keys() & given), graph)
        files = [Path(find_spec(name).origin) for name in modules if name.startswith("skyfuse.")]
        files = [file for file in files if file.name != "__init__.py"]
        files += [ROOT / "requirements" / PINNED_IN[name] for name in modules & PINNED_IN.keys()]
        listed = [ROOT / each.def_path for each in stage.deps]
        if unlisted := [str(file) for file in files if not any(map(file.is_relative_to, listed))]:
            missing[stage.name] = unlisted
    assert missing == {}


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
