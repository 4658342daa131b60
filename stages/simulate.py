"""Simulate sounds and radar returns to train on."""

from common import SIMULATED, run
from skyfuse.pipeline.composing.spectra import simulate_spectra
from skyfuse.pipeline.params import Params


def simulate(params: Params) -> None:
    classes = [] if params.is_paper else params.classes
    simulate_spectra(classes, params.simulate, params.extract.sensors, params.seed, SIMULATED)


if __name__ == "__main__":
    run(simulate)
