import shutil
from collections import Counter
from pathlib import Path

import pytest

from making import ffmpeg
from skyfuse.files import file_digest
from skyfuse.pipeline.corpus.outside import read_outside
from skyfuse.pipeline.ingest.manifest import build_manifest
from skyfuse.pipeline.params import IngestSettings
from skyfuse.vocabulary import SkyfuseError
from tools.simulated_corpus import simulate_corpus, simulate_outside

VIDEO, SOUND = "simulated-drone-3.mp4", "simulated-drone-5.wav"


def simulated(folder, seconds):
    simulate_corpus(data := folder / "data", clips=1, sensors=["radar"])
    simulate_outside(data, seconds=seconds)
    return data


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("made"), seconds=1)


@pytest.fixture
def data(made, tmp_path):
    return shutil.copytree(made, tmp_path / "data")


def ingest(data, **settings):
    settings = IngestSettings(**settings)
    return build_manifest(data, ["background", "bird", "drone"], settings, data / "cache")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_our_listing_is_whole_and_keeps_the_field_apart():
    excerpts = read_outside(Path(__file__).parents[3] / "data")
    assert Counter(each.use for each in excerpts) == {"train": 97, "backdrop": 34, "field": 222}
    assert all(each.url.startswith("https://") and len(each.sha256) == 64 for each in excerpts)


def test_only_train_rows_join_the_folds_and_they_move_no_other_recording(data):
    (data / "raw/outside/field" / VIDEO).unlink()
    manifest = ingest(data)
    outside = manifest[manifest.origin == "outside"]
    assert outside.recording.str.startswith("outside/train/").all()
    assert outside.fold.tolist() == [0, 1, 2]
    assert manifest.drop(outside.index).equals(ingest(data, leave_out=["outside"]))


@pytest.mark.parametrize(
    ("name", "copy", "options"),
    [
        (VIDEO, "a.mp4", None),
        (VIDEO, "a.mkv", "-c copy"),
        (VIDEO, "a.avi", "-q:v 4 -vf scale=640:512"),
        (SOUND, "a.flac", ""),
        (SOUND, "a.ogg", "-af volume=-6dB -q:a 8"),
    ],
)
@pytest.mark.parametrize("public", [True, False])
def test_a_copy_of_a_field_recording_stops_the_run(data, name, copy, options, public):
    original, target = data / "raw/outside/field" / name, data / "own/bird/roof" / copy
    target.parent.mkdir(parents=True)
    shutil.copy(original, target) if options is None else ffmpeg("-i", original, options, target)
    with pytest.raises(
        SkyfuseError, match=f"own/bird/roof/{copy} is a copy of outside/field/{name}"
    ):
        ingest(data, public=public)


@pytest.fixture(scope="module")
def longer(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("longer"), seconds=4)


@pytest.mark.parametrize(
    ("name", "piece", "options"),
    [
        (VIDEO, "a.mp4", "-ss 1.13 -t 1.5"),
        (VIDEO, "a.avi", "-ss 0.4 -t 2 -r 12 -q:v 4 -vf scale=640:512"),
        (SOUND, "a.wav", "-ss 1.137 -t 1.5"),
        (SOUND, "a.mp3", "-af atrim=0.71:2.9,volume=-9dB,adelay=5321 -ar 22050 -b:a 48k"),
    ],
)
def test_so_does_a_trimmed_piece(longer, tmp_path, name, piece, options):
    data = shutil.copytree(longer, tmp_path / "data")
    (folder := data / "own/bird/roof").mkdir(parents=True)
    ffmpeg("-i", data / "raw/outside/field" / name, options, folder / piece)
    with pytest.raises(SkyfuseError) as refusal:
        ingest(data)
    assert str(refusal.value).splitlines()[1:] == [
        f"  own/bird/roof/{piece} holds a piece of outside/field/{name}"
    ]


def test_so_does_its_original_though_the_excerpt_is_not_there(data):
    target = data / "own/drone/roof/whole.wav"
    target.parent.mkdir(parents=True)
    (data / "raw/outside/field" / SOUND).rename(target)
    edit(data / "outside.csv", "fold\n", "fold,sha256\n")
    edit(
        data / "outside.csv", "simulated-drone-5,\n", f"simulated-drone-5,,{file_digest(target)}\n"
    )
    with pytest.raises(SkyfuseError, match=r"whole\.wav is a copy of"):
        ingest(data)


def test_so_does_a_catalogue_row_that_names_one(data):
    with (data / "catalogue.csv").open("a") as catalogue:
        catalogue.write("outside/field/simulated-drone-5,audio,drone,new,0\n")
    with pytest.raises(SkyfuseError, match="only ever scored"):
        ingest(data)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (".wav,field,audio,drone", ".wav,train,audio,drone", "must lie in outside/train/"),
        ("simulated-background-0,0", "simulated-drone-3,0", "share a file, an original or a scene"),
        (".wav,field,audio,drone", ".wav,test,audio,drone", "row 7: unknown use 'test'"),
        ("field/simulated-drone-5", "field/../../x", "must lie in"),
    ],
)
def test_a_listing_that_would_leak_or_be_misread_is_refused(data, old, new, message):
    edit(data / "outside.csv", old, new)
    with pytest.raises(SkyfuseError, match=message):
        read_outside(data)
