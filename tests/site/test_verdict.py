"""When a taught model is recommended."""

from dataclasses import replace

import pytest

from skyfuse.teach.verdict import Verdict, macro_f1

KNOWN = ["drone"] * 100 + ["bird"] * 100


def verdict(*changes, forgotten=(), groups=None):
    """Each change is a count, a label, and the answers before and after."""
    rows = [each for count, *each in changes for _ in range(count)]
    labels, before, after = map(list, zip(*rows, strict=True))
    names = [str(number % (groups or len(rows))) for number in range(len(rows))]
    return Verdict(labels, before, after, names, KNOWN, list(forgotten))


def mended(count):
    return count, "background", "drone", "background"


def remaining(count):
    return count, "background", "drone", "drone"


@pytest.mark.parametrize(
    ("judged", "advice"),
    [
        (verdict(mended(11), remaining(1)), "Use the new model"),
        (verdict(mended(5), forgotten=["drone"] * 3 + ["bird"] * 17), "Use the new model"),
        (
            verdict(mended(1), remaining(13)),
            "better on 1 of your events or recordings and worse on 0",
        ),
        (verdict(mended(9), (5, "background", "background", "drone")), "may be chance"),
        (verdict(mended(4)), "may be chance"),
        (verdict(mended(7), (1, "background", "background", "drone")), "Use the new model"),
        (verdict(mended(12), groups=2), "better on 2 of"),
        (verdict(remaining(3)), "did no better. More examples"),
        (verdict(mended(12), (1, "drone", "drone", "background")), "missed more drones"),
        (verdict(mended(12), (1, "bird", "bird", "background")), "missed more"),
        (verdict(mended(12), forgotten=["drone"] * 4), "loses 4 reference drones"),
        (verdict(mended(12), forgotten=["bird"] * 21), "forgot too much"),
    ],
)
def test_only_a_gain_beyond_chance_that_keeps_the_drones_is_recommended(judged, advice):
    assert advice in judged.text().splitlines()[-1]
    assert judged.recommended == advice.startswith("Use")


def test_it_says_what_remains_and_what_it_could_not_check():
    assert verdict(mended(11), remaining(2), forgotten=["bird"] * 4).text().splitlines()[1:-1] == [
        "  false alarms  13 before, 2 after",
        "  misses        0 before, 0 after",
        "False alarms remain on 2 of the 13 examples.",
        "4 of 200 reference targets are now misclassified, none of them drones.",
        "There was no drone among the examples, so missed drones went unchecked.",
    ]
    checked = verdict(mended(11), (1, "drone", "drone", "drone"), forgotten=["drone"])
    assert checked.text().splitlines()[3:-1] == [
        "No false alarms remain on these examples.",
        "1 of 200 reference targets is now misclassified, a drone.",
    ]


def test_a_class_that_the_examples_gave_to_another_is_named_and_is_no_objection():
    judged = replace(verdict(mended(12)), moved=[("bird", "background")] * 60)
    assert "60 more of class bird now count as background" in judged.text() and judged.recommended


def test_macro_f1_is_over_the_classes_among_the_labels():
    truth, answers = ["background"] * 2 + ["drone", "bird"], ["drone"] * 3 + ["bird"]
    assert macro_f1(truth, answers) == pytest.approx((0 + 0.5 + 1) / 3)
