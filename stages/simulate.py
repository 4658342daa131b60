"""Simulate sounds or radar returns to train on."""

from common import SIMULATED, run
from skyfuse.pipeline.corpus.store import GROUPS
from skyfuse.pipeline.params import Params
from skyfuse.pipeline.simulate.spectra import simulate_spectra


def simulate(params: Params, group: str) -> None:
    kind, features = GROUPS[group], params.extract.sensors
    count = getattr(params.simulate, kind)
    simulate_spectra(kind, count, params.classes, features, params.seed, SIMULATED / group)


if __name__ == "__main__":
    run(simulate)
