import pytest

from skyfuse.labels.catalogue import Entry, read_catalogue
from skyfuse.vocabulary import SkyfuseError

CLASSES = ["background", "bird", "drone"]
CLEAN = "recording,sensor,label,scene,fold\nsüd/a,audio,drone,côte,0\nsüd/b,thermal,bird,roof,2\n"
ENTRIES = [
    Entry("süd/a", "audio", "drone", "côte", 0),
    Entry("süd/b", "thermal", "bird", "roof", 2),
]


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "catalogue.csv").write_bytes(text.encode(encoding))
    return read_catalogue(tmp_path / "catalogue.csv", CLASSES, required=["label"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t", ", "])
def test_encodings_and_delimiters_change_nothing(tmp_path, encoding, delimiter):
    assert read(tmp_path, CLEAN.replace(",", delimiter), encoding) == ENTRIES


@pytest.mark.parametrize(
    ("clean", "saved"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "\n,,,,\n\n"),
        ("\n", ",,\n"),
        ("/", "\\"),
        ("bird", " Birds\xa0"),
        ("recording,sensor", "Recording , SENSOR"),
        ("recording", "Site list,,,,\n\nrecording"),
        (",2", ",2.0"),
        ("roof", '"Roof"'),
    ],
)
def test_a_spreadsheets_habits_change_nothing(tmp_path, clean, saved):
    assert read(tmp_path, CLEAN.replace(clean, saved)) == ENTRIES


@pytest.mark.parametrize(
    ("clean", "saved", "message"),
    [
        ("bird", "brid", "row 3: unknown label 'brid'"),
        ("drone", "", "row 2: no label"),
        ("thermal", "sonar", "row 3: unknown sensor 'sonar'"),
        (",2", ",1.5", "row 3: fold '1.5'"),
        ("b,thermal", "a,audio", "row 3: süd/a is listed earlier"),
        ("scene", "label", "more than one column named:\n  label"),
        ("recording", "file", "heading row that holds 'recording'"),
        ("scene", "scenes", "column 'scenes'.*'scene'"),
        ("roof,2", "roof,north,2", "row 3: more cells than"),
    ],
)
def test_a_fault_is_named_with_its_row(tmp_path, clean, saved, message):
    with pytest.raises(SkyfuseError, match=message):
        read(tmp_path, CLEAN.replace(clean, saved))
