"""Says whether teaching helped, from examples that the model did not learn from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from scipy.special import bdtrc

from skyfuse.vocabulary import BACKGROUND, DRONE

MOST_FORGOTTEN = 0.1
CHANCE = 0.05
"""A difference that luck gives more often than this is not believed."""
BORDERLINE = 0.01
"""Up to this share of the reference drones is lost by chance, whichever false alarms are drawn."""


def beyond_chance(count: int, trials: int, probability: float) -> bool:
    """The exact, one-sided binomial test."""
    return count > 0 and bool(bdtrc(count - 1, trials, probability) <= CHANCE)


def macro_f1(labels: Sequence[str], answers: Sequence[str]) -> float:
    """Over the classes that are among the labels."""
    right = [label for label, answer in zip(labels, answers, strict=True) if label == answer]
    scores = [
        2 * right.count(n) / (labels.count(n) + answers.count(n)) for n in sorted(set(labels))
    ]
    return sum(scores) / max(len(scores), 1)


class Errors(NamedTuple):
    """A target under a wrong name is both a false alarm and a miss."""

    false_alarms: int
    misses: int
    missed_drones: int

    @classmethod
    def of(cls, labels: Sequence[str], answers: Sequence[str]) -> Self:
        wrong = [pair for pair in zip(labels, answers, strict=True) if pair[0] != pair[1]]
        return cls(
            sum(answer != BACKGROUND for _, answer in wrong),
            sum(label != BACKGROUND for label, _ in wrong),
            sum(label == DRONE for label, _ in wrong),
        )


@dataclass(frozen=True)
class Verdict:
    labels: list[str]
    before: list[str]
    after: list[str]
    groups: list[str]
    """Examples of one event or recording share one, and are not independent."""
    known: list[str]
    """The class of each reference target that the model carries, each held out once too."""
    forgotten: list[str]
    """The same, of those that are now misclassified."""
    moved: Sequence[tuple[str, str]] = ()
    """Of further ones, which the examples gave to another class: the old and the new."""

    @property
    def errors(self) -> tuple[Errors, Errors]:
        return Errors.of(self.labels, self.before), Errors.of(self.labels, self.after)

    @property
    def recommended(self) -> bool:
        return not self._objection()

    def text(self) -> str:
        before, after = self.errors
        advice = "Use the new model: it did better."
        if objection := self._objection():
            advice = f"Keep the model that you have: the new one {objection}."
        examples = f"{len(self.labels)} example{'s' * (len(self.labels) != 1)}"
        lines = [
            f"On {examples}, each held out from the model that judged it:",
            f"  false alarms  {before.false_alarms} before, {after.false_alarms} after",
            f"  misses        {before.misses} before, {after.misses} after",
            f"False alarms remain on {after.false_alarms} of the {examples}."
            if after.false_alarms
            else "No false alarms remain on these examples.",
            self._references(),
        ]
        lines += [
            f"As your examples ask, {count} more of class {old} now count as {new}."
            for (old, new), count in sorted(Counter(self.moved).items())
        ]
        if DRONE not in self.labels:
            lines.append("There was no drone among the examples, so missed drones went unchecked.")
        return "\n".join([*lines, advice])

    def to_dict(self) -> dict[str, Any]:
        before, after = (each._asdict() for each in self.errors)
        found = {"recommended": self.recommended, "examples": len(self.labels)}
        found |= {"known": len(self.known), "forgotten": len(self.forgotten)}
        found |= {"forgotten_drones": self.forgotten.count(DRONE)}
        return {**found, "before": before, "after": after, "verdict": self.text()}

    def _references(self) -> str:
        count, drones = len(self.forgotten), self.forgotten.count(DRONE)
        said = f"{count} of {len(self.known)} reference targets {'is' if count == 1 else 'are'} now"
        if count > 1:
            return f"{said} misclassified, {drones or 'none'} of them drones."
        return f"{said} misclassified{', a drone' if drones else ', not a drone' * count}."

    def _groups_changed(self) -> tuple[int, int]:
        """How many have fewer errors, and how many have more."""
        gains = Counter[str]()
        for group, label, *answers in zip(
            self.groups, self.labels, self.before, self.after, strict=True
        ):
            before, after = (sum(Errors.of([label], [answer])) for answer in answers)
            gains[group] += before - after
        return sum(gain > 0 for gain in gains.values()), sum(gain < 0 for gain in gains.values())

    def _objection(self) -> str:
        before, after = self.errors
        faults = "raised more false alarms", "missed more", "missed more drones"
        if worse := [text for text, a, b in zip(faults, before, after, strict=True) if b > a]:
            return worse[-1]
        drones = self.forgotten.count(DRONE)
        if beyond_chance(drones, self.known.count(DRONE), BORDERLINE):
            return f"loses {drones} reference drones, since your examples resemble drones"
        if len(self.forgotten) > MOST_FORGOTTEN * len(self.known):
            return "forgot too much, since your examples resemble targets of other classes"
        if before == after:
            return "did no better" + (". More examples may help" if any(before) else "")
        better, poorer = self._groups_changed()
        # The sign test: it takes 5 to 0, or 7 to 1.
        if not beyond_chance(better, better + poorer, 0.5):
            return (
                f"did better on {better} of your events or recordings and worse on {poorer}, "
                "which may be chance. More of them may help"
            )
        return ""
