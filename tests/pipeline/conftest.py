import shutil

import numpy as np
import pytest
import soundfile

from making import shipped_backbone
from skyfuse.pipeline.simulate.radar import simulate_phase
from skyfuse.pipeline.simulate.sounds.mixing import simulate_sound
from staging import by_sensor, run_stages

CLASSES = ["background", "balloon", "drone"]


@pytest.fixture(scope="session")
def prepared_site(tmp_path_factory):
    """A user's three scenes, up to `split`. A "balloon" whistles, and one is a third as common.

    Each drone sound has a simultaneous radar trace.
    """
    root, rng = tmp_path_factory.mktemp("site"), np.random.default_rng(0)
    rows = ["recording,event"]
    for scene in ("gate", "roof", "yard"):
        for label in CLASSES:
            (folder := root / "data" / "own" / label / scene).mkdir(parents=True)
            for clip in range(1 if label == "balloon" else 3):
                sound = simulate_sound(label.replace("balloon", "background"), 2, 8000, rng)
                if label == "balloon":
                    sound = sound / 20 + np.sin(np.arange(16000) * rng.uniform(1.9, 2)) / 2
                soundfile.write(folder / f"{clip}.wav", sound, 8000)
        np.savetxt(folder / "trace.txt", np.degrees(simulate_phase("drone", 1000, rng)))
        rows += [f"drone/{scene}/{name},{scene}" for name in ("0.wav", "trace.txt")]
    (root / "data" / "own" / "catalogue.csv").write_text("\n".join(rows))
    values = {"classes": CLASSES, "ingest.public": False, "compose.scenes": 0}
    run_stages(root, "ingest", "replicate", *by_sensor("extract", "normalize"), values=values)
    (root / "artifacts" / "backbone.onnx").write_bytes(shipped_backbone())
    simulation = "compose", "embed", "simulate@audio", "simulate@radar", "pretrain_sound"
    run_stages(root, *simulation, "fuse", "split")
    return root


@pytest.fixture
def site(prepared_site, tmp_path):
    return shutil.copytree(prepared_site, tmp_path / "site")
