"""What the stencil peers share: the rule of `configs/heat.toml`, their arguments, and how they are timed and checked.

A sweep is `c + spread / 4 * sum(n - c)` over the neighbours inside the plate. That is the same as giving each cell on
an edge a copy of itself beyond it.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from protocol import answer

Field = NDArray[np.float32]

RATE = np.float32(0.8 / 4)
FOUR = np.float32(4)


class Plate(Protocol):
    def advance(self, ticks: int) -> None:
        """Returns once the work is done."""

    def values(self) -> Field: ...


def parser() -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser()
    arguments.add_argument("start", type=Path, help="the field at tick 0, as .npy")
    arguments.add_argument("expected", type=Path, help="Scentfield's field at tick 1")
    arguments.add_argument("substeps", type=int)
    arguments.add_argument("ticks", type=int, help="how many to time")
    return arguments


def measure(make: Callable[[Field, int], Plate], arguments: argparse.Namespace) -> None:
    """Checks the first tick, which also compiles, and times those after it."""
    start: Field = np.load(arguments.start)
    plate = make(start, arguments.substeps)
    plate.advance(1)
    found = plate.values()
    checks = {
        "total": float(found.sum(dtype=np.float64)),
        "largest_difference": float(np.abs(found - np.load(arguments.expected)).max()),
    }
    del found
    started = time.perf_counter()
    plate.advance(arguments.ticks)
    answer(start.size * arguments.substeps * arguments.ticks / (time.perf_counter() - started), checks)
