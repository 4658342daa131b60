from dataclasses import replace

import numpy as np
import pytest

from skyfuse.sensors.video.records import TrackInputs


@pytest.mark.parametrize(
    "wrong", [{"size": (3, 3)}, {"size": (2, 2)}, {"size": (3,)}, {"crops": (3, 5, 2, 32, 32)}]
)
def test_a_record_refuses_a_field_of_another_shape(wrong):
    ((name, shape),) = wrong.items()
    with pytest.raises(ValueError, match=f"TrackInputs.{name} has shape"):
        replace(TrackInputs.zeros(3), **{name: np.zeros(shape)})


def test_joining_keeps_the_order_and_the_type_of_the_rows():
    first, second = (TrackInputs.zeros(count).astype(np.float16) for count in (1, 2))
    second.size[:] = 7
    joined = TrackInputs.joined([first, TrackInputs.zeros(), second])
    assert (joined.size[:, 0].tolist(), joined.size.dtype) == ([0, 7, 7], np.float16)
    assert len(joined[1:]) == 2
