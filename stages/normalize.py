"""Scale one sensor's features, so that gain and exposure make no difference."""

from common import FEATURES, NORMALIZED, run
from skyfuse.pipeline.corpus.store import GROUPS, Store
from skyfuse.pipeline.normalization.scaling import normalize_store
from skyfuse.pipeline.params import Params
from skyfuse.sensors.front_ends import SENSOR_OF


def normalize(params: Params, group: str) -> None:
    sensor = SENSOR_OF[GROUPS[group]]
    normalize_store(Store(FEATURES / group), sensor, params.extract.sensors, NORMALIZED / group)


if __name__ == "__main__":
    run(normalize)
