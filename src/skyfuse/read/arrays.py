"""Loads the radar data in a pickle, a NumPy file or a MATLAB file."""

import math
import re
import struct
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from skyfuse.read import limits
from skyfuse.read.pickles import load_pickle
from skyfuse.read.radar import Stored, even_step
from skyfuse.read.radar_names import clock_unit_s, i_and_q, names_a_rate
from skyfuse.vocabulary import RecordingError

_MATLAB_NUMBERS = re.compile(r"double|single|u?int\d+")
_NPY_HEADERS = np.lib.format.read_array_header_1_0, np.lib.format.read_array_header_2_0
_TEXT_PICKLE = re.compile(rb"c[\w.]+\n[\w.]+\n|\([dl]p0\n")

Variables = dict[str, np.ndarray]


def array_loader(start: bytes) -> Callable[[Path], Variables] | None:
    """What loads a file that begins with `start`, if it is an array file."""
    if start.startswith(b"\x93NUMPY"):
        return _load_npy
    if start.startswith(b"PK\3\4") and b".npy" in start[:256]:
        return _load_npz
    if start.startswith(b"MATLAB 7.3"):
        return _load_hdf5_mat
    if start.startswith(b"MATLAB") or _is_mat_4(start):
        return _load_mat
    if re.match(rb"\x80[\2-\5]", start) or _TEXT_PICKLE.match(start):
        return lambda path: {"": load_pickle(path)}
    return None


def _is_mat_4(start: bytes) -> bool:
    """It has no signature, but starts with a type, a shape, a flag and a name."""
    for order, thousands in (("<", 0), (">", 1)):
        kind, rows, columns, is_complex, length = struct.unpack_from(f"{order}5I", start.ljust(20))
        named = re.fullmatch(rb"[A-Za-z]\w*\0", start[20 : 20 + length])
        if named and kind // 100 == 10 * thousands and is_complex < 2 and rows * columns < 2**31:
            return True
    return False


def load_array(path: Path, loader: Callable[[Path], Variables]) -> Stored:
    limits.check_bytes(path.stat().st_size, limits.MAX_ARRAY_BYTES)
    try:
        variables = loader(path)
    except (RecordingError, MemoryError):
        raise
    # Each library has errors of its own for a broken file, and a pickle can raise any.
    except Exception as error:
        raise RecordingError(f"damaged or cut off: its array cannot be read ({error})") from error
    for array in variables.values():
        if array.dtype.kind not in "iufc":
            raise RecordingError(f"its array holds {array.dtype}, not numbers")
    stated = {n: v.real.item() for n, v in variables.items() if v.size == 1 and names_a_rate(n)}
    arrays = {name: each for name, each in variables.items() if name not in stated}
    if clock := _clock(list(arrays)):
        step = even_step(arrays.pop(clock).real.ravel())
        stated = stated or ({"time step": step * (clock_unit_s(clock) or 1)} if step else {})
    array, *quadrature = arrays.values()
    return Stored(array + 1j * quadrature[0] if quadrature else array, stated, list(arrays))
    return Stored(array + 1j * quadrature[0] if quadrature else array, stated)


def _load_npy(path: Path) -> Variables:
    with path.open("rb") as file:
        if b"'|O'" in file.read(128):
            raise RecordingError("refused: its array holds Python objects, not numbers")
    return {"": np.load(path, mmap_mode="r")}


def _load_npz(path: Path) -> Variables:
    with np.load(path) as file:
        shapes, itemsizes = {}, {}
        for name in file.files:
            with file.zip.open(f"{name}.npy") as member:
                version = np.lib.format.read_magic(member)
                shape, _, dtype = _NPY_HEADERS[version > (1, 0)](member)
            if dtype.kind in "iufc":
                shapes[name], itemsizes[name] = shape, dtype.itemsize
        return {name: file[name] for name in _wanted(shapes, itemsizes)}


def _load_mat(path: Path) -> Variables:
    from scipy.io import loadmat, whosmat

    with path.open("rb") as file:
        # MATLAB keeps the insides of its objects in a byte array with an underscored name.
        listed = [each for each in whosmat(file) if not each[0].startswith("_")]
        shapes = {name: shape for name, shape, kind in listed if _MATLAB_NUMBERS.match(kind)}
        # The listing does not say whether it is complex, so allow for the widest type.
        names = _wanted(shapes, dict.fromkeys(shapes, 16))
        loaded = loadmat(file, variable_names=names)
    return {name: loaded[name] for name in names}


def _load_hdf5_mat(path: Path) -> Variables:
    import h5py

    def is_numbers(name: str) -> bool:
        # Links and external storage would open other files.
        if not isinstance(file.get(name, getlink=True), h5py.HardLink):
            return False
        item = file[name]
        if not isinstance(item, h5py.Dataset) or item.external or item.is_virtual:
            return False
        kind = np.bytes_(item.attrs.get("MATLAB_class", "double")).decode()
        return bool(_MATLAB_NUMBERS.match(kind))

    with h5py.File(path, locking=False) as file:
        found = {name: file[name] for name in file if is_numbers(name)}
        shapes = {name: each.shape for name, each in found.items()}
        names = _wanted(shapes, {name: each.dtype.itemsize for name, each in found.items()})
        return {name: _from_matlab(np.asarray(found[name][()])) for name in names}


def _from_matlab(stored: np.ndarray) -> np.ndarray:
    if stored.dtype.names == ("real", "imag"):
        array = np.empty(stored.shape, np.result_type(stored.dtype[0], np.complex64))
        array.real, array.imag = stored["real"], stored["imag"]
        stored = array
    # MATLAB stores its axes in reverse order.
    return stored.T


def _clock(arrays: list[str]) -> str | None:
    """The name of the times that stand beside the data."""
    return next(filter(clock_unit_s, arrays), None) if len(arrays) > 1 else None


def _wanted(shapes: Mapping[str, tuple[int, ...]], itemsizes: Mapping[str, int]) -> list[str]:
    """The one array, or I and Q; their times; and the lone numbers that state a rate."""
    sizes = {name: math.prod(shape) for name, shape in shapes.items()}
    arrays = [name for name, size in sizes.items() if size > 1]
    if not arrays:
        raise RecordingError("it holds no array of numbers")
    limits.check_bytes(sum(sizes[n] * itemsizes[n] for n in arrays), limits.MAX_ARRAY_BYTES)
    rates = [name for name, size in sizes.items() if size == 1 and names_a_rate(name)]
    if clock := _clock(arrays):
        arrays.remove(clock)
        rates.append(clock)
    parts = i_and_q(arrays) if len({shapes[name] for name in arrays}) == 1 else None
    if len(arrays) > 1 and not parts:
        raise RecordingError(
            f"it holds several arrays ({', '.join(arrays[:5])}): save the radar data alone"
        )
    return [*(parts or arrays), *rates]
