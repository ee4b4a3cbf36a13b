"""The lines of the comparison, and how they are shown."""

from dataclasses import dataclass
from typing import Literal

WIDTHS = (28, 19, 30, 22, 19)


@dataclass(frozen=True)
class Target:
    side: Literal["at least", "at most", "under"]
    bound: float
    # An aim is hoped for, where a target is required.
    is_aim: bool = False

    def is_met(self, figure: float) -> bool:
        met = {"at least": figure >= self.bound, "at most": figure <= self.bound, "under": figure < self.bound}
        return met[self.side]


@dataclass(frozen=True)
class Line:
    work: str
    ours: str
    theirs: str
    figure: float
    # What follows the figure, such as "×" or " ms".
    unit: str
    target: Target | None = None
    # How it is known that both sides did the same work.
    check: str = ""

    def show(self, judges: bool) -> str:
        wanted = verdict = ""
        if self.target:
            wanted = f"{'aim: ' * self.target.is_aim}{self.target.side} {self.target.bound:g}"
            verdict = ("met" if self.target.is_met(self.figure) else "MISSED") if judges else "not judged"
        line = columns(self.work, self.ours, self.theirs, digits(self.figure) + self.unit, wanted, verdict)
        return line + (f"\n    {self.check}" if self.check else "")


@dataclass(frozen=True)
class Gap:
    """A line that could not be measured."""

    work: str
    reason: str

    def show(self, judges: bool) -> str:
        return columns(self.work, f"not measured: {self.reason}")


def columns(*cells: str) -> str:
    return " ".join(cell.ljust(width) for cell, width in zip(cells, (*WIDTHS, 0), strict=False)).rstrip()


def digits(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def rate(value: float, what: str) -> str:
    scale, prefix = next((pair for pair in ((1e12, "T "), (1e9, "G "), (1e6, "M ")) if value >= pair[0]), (1e3, "k "))
    return f"{digits(value / scale)} {prefix}{what}/s"
