from types import SimpleNamespace

import matio
import numpy as np
import pytest

from skyfuse.labels.matlab import read_matlab
from skyfuse.vocabulary import RecordingError


def test_boxes_start_at_pixel_0_and_time_0_and_keep_every_target(monkeypatch, tmp_path):
    # mat-io cannot write MATLAB's objects, so this is what it returns for one.
    frames = np.empty((2, 1), [("Time", object), ("BIRD", object), ("DRONE", object)])
    nothing = np.empty((0, 0))
    struct = np.empty((1, 1), [("Position", object)])
    struct[0, 0] = (np.array([[1, 1, 8, 6]]),)
    frames[0, 0] = np.array([[1]], "m8[s]"), nothing, struct
    frames[1, 0] = np.array([[1040]], "m8[ms]"), np.array([[5, 6, 2, 2], [9, 9, 3, 3]]), nothing
    truth = SimpleNamespace(properties={"any": {"LabelData": {(0, 0): frames}}})
    monkeypatch.setattr(matio, "load_from_mat", lambda path: {"gTruth": truth})
    expected = [[0, 2, 0, 0, 8, 6], [0.04, 1, 4, 5, 2, 2], [0.04, 1, 8, 8, 3, 3]]
    np.testing.assert_allclose(read_matlab(tmp_path / "a_LABELS.mat"), expected)


def test_another_kind_of_file_is_refused(tmp_path):
    (tmp_path / "a_LABELS.mat").write_text("notes")
    with pytest.raises(RecordingError, match="not a Video Labeler"):
        read_matlab(tmp_path / "a_LABELS.mat")
