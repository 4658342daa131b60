"""The annotation boxes that MATLAB's Video Labeler saves beside a video."""

from pathlib import Path

import numpy as np

from skyfuse.vocabulary import RecordingError

BOX_CLASSES = ("airplane", "bird", "drone", "helicopter")
BOXES_SUFFIX = "_LABELS.mat"


def read_matlab(path: Path) -> np.ndarray:
    """Rows of (time_s, index into BOX_CLASSES, x, y, w, h), in 0-based pixels from time 0."""
    import matio

    try:
        frames = matio.load_from_mat(str(path))["gTruth"].properties["any"]["LabelData"][0, 0][:, 0]
        times = np.array([frame["Time"].item() for frame in frames], "timedelta64[ns]")
        times_s = (times - times[0]) / np.timedelta64(1, "s")
        columns = [name for name in frames.dtype.names if name.lower() in BOX_CLASSES]
        rows = [
            (time_s, BOX_CLASSES.index(name.lower()), x - 1, y - 1, w, h)
            for time_s, frame in zip(times_s, frames, strict=True)
            for name in columns
            for x, y, w, h in _positions(frame[name])
        ]
    except Exception as error:  # A damaged MAT file can raise nearly any type.
        raise RecordingError(f"not a Video Labeler ground truth file ({error})") from error
    return np.array(rows, float).reshape(-1, 6)


def _positions(cell: np.ndarray) -> np.ndarray:
    """A cell holds a row for each box or, where boxes carry attributes, a struct for each."""
    rows = np.vstack(list(cell["Position"].ravel())) if cell.dtype.names else cell
    return rows.reshape(-1, 4)
