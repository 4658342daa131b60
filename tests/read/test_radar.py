import pickle
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.io import loadmat, savemat

from making import cut
from skyfuse.read import find_recordings, from_array, open_recording
from skyfuse.read.trace import read_trace
from skyfuse.vocabulary import RecordingError

TIME_S = np.arange(1000) / 1000
# Simulated returns: a blade that spins 73 times a second, and a wing that beats 11 times.
ROTOR = np.exp(1j * 1.5 * np.sin(2 * np.pi * 73 * TIME_S))
WING = np.exp(1j * 1.5 * np.sin(2 * np.pi * 11 * TIME_S))
ECHO = (4j + ROTOR).astype(np.complex64)
DEGREES = np.round(170 + 30 * np.sin(2 * np.pi * 11 * TIME_S), 3)
LINES = [f"{(value + 180) % 360 - 180:.3f}" for value in DEGREES]


def cube(target, shape=(6, 7)):
    """Static clutter, far stronger elsewhere than in the target's cell, with noise."""
    random = np.random.default_rng(0)
    cells = np.empty((1000, *shape), np.complex64)
    noise = 0.02 * random.standard_normal((1000, shape[1], 2)).view(complex)[..., 0]
    for angle in range(shape[0]):
        cells[:, angle] = np.roll(noise, angle, axis=0)
    cells[:, 1, 2] += 300
    cells[:, 4, 5] += 4j + target
    return cells


def save_pickle(protocol, numpy_core=b"numpy._core"):
    def save(path, array):
        path.write_bytes(pickle.dumps(array, protocol).replace(b"numpy._core", numpy_core))

    return save


def save_npy(path, array):
    with path.open("wb") as file:
        np.save(file, array)


def save_npz(path, array):
    with path.open("wb") as file:
        np.savez_compressed(file, echo=array, rate=1000)


def save_mat5(path, array):
    savemat(path, {"echo": array, "note": "text", "rate": 1000}, appendmat=False)


def save_mat4(path, array):
    savemat(path, {"echo": array, "note": "text"}, appendmat=False, format="4")


def save_mat73(path, array):
    stored = np.atleast_2d(array).T
    if array.dtype.kind == "c":
        stored = np.rec.fromarrays([stored.real, stored.imag], names="real,imag")
    with h5py.File(path, "w", userblock_size=512) as file:
        file["echo"], file["note"] = stored, np.arange(5, dtype="u2")
        file["note"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


SAVERS = [
    *map(save_pickle, range(6)),
    save_pickle(2, b"numpy.core"),
    save_pickle(3, b"numpy.core"),
    *(save_npy, save_npz, save_mat5, save_mat73),
]


@pytest.mark.parametrize("save", SAVERS)
def test_every_array_file_gives_the_same_return(tmp_path, save):
    path, cells = tmp_path / "a", cube(ROTOR)
    turned = np.ascontiguousarray(cells.transpose(1, 0, 2)).transpose(1, 0, 2)
    for array in (ECHO, ECHO[None], ECHO[:, None], cells, np.asfortranarray(cells), turned):
        save(path, array)
        (radar,) = open_recording(path)
        np.testing.assert_allclose(radar.magnitude * np.exp(1j * radar.phase), ECHO, atol=0.15)
    save(path, DEGREES.astype(">f8"))
    (radar,) = open_recording(path)
    assert (radar.sensor, radar.duration_s, radar.magnitude) == ("radar", 1, None)
    np.testing.assert_allclose(np.degrees(radar.phase), DEGREES)
    with pytest.raises(RecordingError, match="cut off"):
        open_recording(cut(path))


@pytest.mark.parametrize(
    ("target", "hz", "shape"),
    [(ROTOR, 73, (128, 168)), (WING, 11, (20, 30))],
    ids=["rotor", "wing"],
)
def test_cube_gives_the_moving_cell(tmp_path, target, hz, shape):
    path = tmp_path / "a.pkl"
    with path.open("wb") as file:
        pickle.dump(cube(target, shape), file, 5)
    (radar,) = open_recording(path)
    path.unlink()
    np.testing.assert_allclose(radar.phase, np.angle(4j + target), atol=0.05)
    assert np.abs(np.fft.rfft(radar.phase))[1:].argmax() + 1 in (hz, 2 * hz)


def test_flying_target_is_found_where_there_is_no_clutter():
    cells, flight = cube(0), np.exp(2j * np.pi * 40 * TIME_S) * ROTOR
    cells[:, 0, 0] += flight
    cells[3, 2, 2] = np.nan
    phase = from_array(cells, 1000, "radar").phase
    np.testing.assert_allclose(phase, np.unwrap(np.angle(flight)), atol=0.15)


def test_empty_stand_gives_a_steady_phase():
    assert from_array(cube(0), 1000, "radar").phase.std() < 0.01


@pytest.mark.parametrize(
    "data",
    [
        "\n".join(LINES).encode(),
        "\r\n".join(LINES).encode("utf-8-sig"),
        "\r".join(LINES).encode("utf-16"),
        "\n".join(["Stand 3", "", "Phase (°)", *LINES, "", ""]).encode("cp1252"),
        "\n".join(f'"{line}";;' for line in LINES).replace(".", ",").encode(),
        "\n".join(["# degrees", *LINES, "# end"]).replace("-", "\u2212").encode(),
        "\n".join([",0", *(f"{step},{line}" for step, line in enumerate(LINES))]).encode(),
        ",".join(LINES).encode(),
        "\t".join(LINES).encode(),
        ";".join(LINES).replace(".", ",").encode(),
    ],
    ids=lambda _: "",
)
def test_trace_as_editors_and_spreadsheets_save_it(tmp_path, data):
    (tmp_path / "a.txt").write_bytes(data)
    np.testing.assert_allclose(np.degrees(open_recording(tmp_path / "a.txt")[0].phase), DEGREES)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([*LINES[:700], "#N/A", *LINES[700:]], "line 701"),
        ([*LINES[:700], "12 13", *LINES[700:]], "line 701"),
        ([*LINES[:700], "nan", *LINES[700:]], "step 701"),
        ([*LINES[:700], "171.2"], "cut off"),
        (LINES[:400], "too short"),
        ([*(f"{line},{line}" for line in LINES), "1.000"], "2 numbers a line"),
        (["time_s,phase", *(f"{n},{line}" for n, line in enumerate(LINES))], "1 Hz is past"),
        (["t,I", *(f"{n / 1000},{line}" for n, line in enumerate(LINES))], "none of Q"),
        (["# fs = 1000", "# dt = 0.0005", *LINES], "several rates"),
        ([f"{n / 1000 + (n > 600):.3f} {line}" for n, line in enumerate(LINES)], "after step 601"),
    ],
)
def test_bad_trace_names_the_cause(tmp_path, lines, message):
    (tmp_path / "a.txt").write_text("\n".join(lines))
    with pytest.raises(RecordingError, match=message):
        open_recording(tmp_path / "a.txt")


FAST = np.round(900 * np.tile(ECHO, 5))
PAIRS = [f"{each.real:.0f},{each.imag:.0f}" for each in FAST]
TIMED = [f"{n / 5000:.4f},{pair}" for n, pair in enumerate(PAIRS)]


def saved_text(*lines):
    return lambda path: path.write_text("\n".join(lines) + "\n")


def saved_mat(**variables):
    return lambda path: savemat(path, variables, appendmat=False)


def saved_npz(**variables):
    def save(path):
        with path.open("wb") as file:
            np.savez(file, **variables)

    return save


@pytest.mark.parametrize(
    "save",
    [
        saved_mat(iq=np.column_stack([FAST.real, FAST.imag]), Fs=5000),
        saved_mat(iq=np.array([FAST.real, FAST.imag]), PRF=5000, fs=2e6),
        saved_mat(Q=FAST.imag, I=FAST.real, dt=2e-4),
        saved_mat(t=np.arange(5000) / 5000, x=FAST),
        saved_npz(echo=FAST, sample_rate_khz=5, note="text"),
        saved_npz(table=np.column_stack([np.arange(5000) / 5000, FAST.real, FAST.imag])),
        saved_text("# gain 3, sample rate = 5 kHz", "I,Q", *PAIRS),
        saved_text("Fs: 5,000 Hz", "Q;I", *(";".join(pair.split(",")[::-1]) for pair in PAIRS)),
        saved_text("Time (s),I,Q", *TIMED),
        saved_text("time,I,Q", "s,V,V", *TIMED),
        saved_text(*(line.replace(",", "\t").replace(".", ",") for line in TIMED)),
        saved_text("t_ms,real,imag", *(f"{n / 5:.1f},{pair}" for n, pair in enumerate(PAIRS))),
    ],
    ids=lambda _: "",
)
def test_i_and_q_at_the_rate_that_the_file_states(tmp_path, save):
    save(tmp_path / "a")
    (radar,) = open_recording(tmp_path / "a")
    assert (radar.rate, radar.rate_origin) == (pytest.approx(5000), "stated")
    np.testing.assert_allclose(radar.magnitude * np.exp(1j * radar.phase), FAST, atol=0.01)
    (radar,) = open_recording(tmp_path / "a", rate=2500)
    assert (radar.duration_s, radar.rate_origin) == (2, "given")


def test_a_rate_that_nothing_states_is_known_to_be_assumed(tmp_path):
    saved_text("Stand 3 at 45 degrees", *LINES)(tmp_path / "a.txt")
    (radar,) = open_recording(tmp_path / "a.txt")
    assert (radar.rate, radar.rate_origin) == (1000, "assumed")


def test_a_folder_gives_its_radar_columns_and_not_its_logs(tmp_path):
    saved_text("Time (s),I,Q", *TIMED)(tmp_path / "radar.csv")
    saved_text("time,volts", *(f"{10 * n},12.5" for n in range(900)))(tmp_path / "battery.csv")
    np.savetxt(tmp_path / "flying.txt", DEGREES + 20_000 * TIME_S, "%.3f")
    found, skipped = find_recordings(tmp_path)
    assert found == [tmp_path / "flying.txt", tmp_path / "radar.csv"]
    assert skipped == [(tmp_path / "battery.csv", "a log, and not radar", "")]


class Toucher:
    def __reduce__(self):
        return Path("touched").touch, ()


@pytest.mark.parametrize(
    ("save", "content"),
    [
        *((save_pickle(protocol), Toucher()) for protocol in (0, 2, 5)),
        (save_pickle(4), np.array([Toucher()] * 3)),
        (save_pickle(4), {"echo": ECHO}),
        (save_pickle(4), DEGREES.tolist()),
        (save_pickle(4), np.array(["a", "b"])),
        (save_npy, np.array([Toucher()] * 3)),
        (Path.write_bytes, pickle.dumps(ECHO) * 2),
        (Path.write_bytes, b"\x80\x04Nr\xff\xff\xff\x00."),
    ],
    ids=lambda _: "",
)
def test_anything_but_an_array_is_refused_and_never_run(tmp_path, monkeypatch, save, content):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "a.pkl", content)
    with pytest.raises(RecordingError, match="refused"):
        open_recording(tmp_path / "a.pkl")
    assert not Path("touched").exists()


@pytest.mark.parametrize("array", [ECHO, DEGREES])
def test_matlab_version_4(tmp_path, array):
    save_mat4(tmp_path / "a", array)
    expected = from_array(array, 1000, "radar").phase
    np.testing.assert_allclose(open_recording(tmp_path / "a")[0].phase, expected)


def test_matlabs_own_workspace_is_no_second_array(tmp_path):
    """MATLAB stores it without a name, after the variables."""
    savemat(tmp_path / "a.mat", {"echo": ECHO, "zzzz": np.arange(200, dtype=np.uint8)})
    data = (tmp_path / "a.mat").read_bytes().replace(b"\1\0\4\0zzzz", b"\1" + bytes(7))
    (tmp_path / "a.mat").write_bytes(data)
    assert "__function_workspace__" in loadmat(tmp_path / "a.mat")
    np.testing.assert_allclose(open_recording(tmp_path / "a.mat")[0].magnitude, np.abs(ECHO), 1e-6)


def test_long_text_takes_little_more_memory_than_its_numbers(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(LINES * 20))
    tracemalloc.start()
    table = read_trace(tmp_path / "a.txt").array
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(table) == 20_000
    assert peak < 4 * table.nbytes


def test_too_many_time_steps_are_refused(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"1\n2\n" * 5_100_000)
    np.save(tmp_path / "a.npy", np.zeros(10_000_001, np.int8))
    for name in ("a.txt", "a.npy"):
        with pytest.raises(RecordingError, match="10 million time steps"):
            open_recording(tmp_path / name)


def test_two_arrays_are_ambiguous(tmp_path):
    savemat(tmp_path / "a.mat", {"a": ECHO.real, "b": ECHO.imag})
    with pytest.raises(RecordingError, match=r"several arrays \(a, b\)"):
        open_recording(tmp_path / "a.mat")


def test_huge_array_in_a_small_file_is_refused(tmp_path):
    save_mat73(tmp_path / "a.mat", ECHO)
    with h5py.File(tmp_path / "a.mat", "r+") as file:
        del file["echo"]
        file.create_dataset("echo", (10**4,) * 3, "f4", chunks=True)
    with pytest.raises(RecordingError, match="past the limit of 512 MiB"):
        open_recording(tmp_path / "a.mat")
