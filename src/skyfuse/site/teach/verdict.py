"""Says whether a lesson helped, from examples that it did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from skyfuse.vocabulary import BACKGROUND, DRONE

MOST_FORGOTTEN = 0.1


def macro_f1(labels: Sequence[str], answers: Sequence[str]) -> float:
    """Over the classes that are among the labels."""
    right = [label for label, answer in zip(labels, answers, strict=True) if label == answer]
    scores = [
        2 * right.count(n) / (labels.count(n) + answers.count(n)) for n in sorted(set(labels))
    ]
    return sum(scores) / max(len(scores), 1)


class Errors(NamedTuple):
    """A flyer under a wrong name is both a false alarm and a miss."""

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
    known: int
    """Flyers among the model's exemplars, each held out once too."""
    forgotten: int
    """Those that lost their name."""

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
        return "\n".join(
            [
                f"On {len(self.labels)} examples, each held out from the lesson that judged it:",
                f"  false alarms  {before.false_alarms} before, {after.false_alarms} after",
                f"  misses        {before.misses} before, {after.misses} after",
                f"Of {self.known} glimpses of flyers that the model carries, "
                f"{self.forgotten} lost their name.",
                advice,
            ]
        )

    def to_dict(self) -> dict[str, Any]:
        before, after = (each._asdict() for each in self.errors)
        found = {"recommended": self.recommended, "examples": len(self.labels)}
        found |= {"known": self.known, "forgotten": self.forgotten}
        return {**found, "before": before, "after": after, "verdict": self.text()}

    def _objection(self) -> str:
        before, after = self.errors
        faults = "raised more false alarms", "missed more", "missed more drones"
        if worse := [text for text, a, b in zip(faults, before, after, strict=True) if b > a]:
            return worse[-1]
        if self.forgotten > MOST_FORGOTTEN * self.known:
            return "forgot too much, since your examples resemble flyers with other names"
        if before == after:
            return "did no better" + (". More examples may help" if any(before) else "")
        return ""
