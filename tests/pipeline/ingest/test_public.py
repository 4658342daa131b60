from collections import Counter
from pathlib import Path

import pytest

from skyfuse.labels.catalogue import read_catalogue
from skyfuse.pipeline.corpus.outside import PUBLIC_CLASSES
from skyfuse.pipeline.paper.params import Selection
from skyfuse.pipeline.paper.sampling import few_videos

CATALOGUE = Path(__file__).parents[3] / "data" / "catalogue.csv"


@pytest.mark.parametrize(("across_scenes", "drone_folds"), [(False, 1), (True, 3)])
def test_the_papers_selection(across_scenes, drone_folds):
    settings = Selection(
        leave_out=[], videos_per_label=10, across_scenes=across_scenes, validation_share=0.2
    )
    listed = read_catalogue(CATALOGUE, PUBLIC_CLASSES)
    chosen = few_videos(settings, [each for each in listed if "esc10" not in each.recording])
    sensors = Counter(entry.sensor for entry in chosen)
    assert sensors == {"audio": 90, "thermal": 40, "visible": 40, "radar": 27}
    drones = [entry for entry in chosen if (entry.sensor, entry.label) == ("thermal", "drone")]
    assert len({entry.fold for entry in drones}) == drone_folds
