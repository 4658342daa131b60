"""Train the sound encoder on simulated sounds alone."""

from common import SIMULATED, SOUND, run
from skyfuse.machine import keep_memory
from skyfuse.pipeline.corpus.store import Store
from skyfuse.pipeline.encoders.audio import pretraining
from skyfuse.pipeline.params import Params


def pretrain_sound(params: Params) -> None:
    keep_memory()
    name, steps = params.train.encoders.audio, params.pretrain.steps.sound
    sounds = Store(SIMULATED / "audio")
    pretraining.pretrain_sound(name, params.classes, sounds, steps, params.seed, SOUND)


if __name__ == "__main__":
    run(pretrain_sound)
