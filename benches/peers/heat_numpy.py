"""The stencil in NumPy: no temporaries, and a few rows at a time so that they stay in the cache."""

import numpy as np

from heat import RATE, Field, measure, parser

CELLS_AT_ONCE = 1 << 16


class Plate:
    def __init__(self, start: Field, substeps: int) -> None:
        self.old = np.pad(start, 1)
        self.new = np.zeros_like(self.old)
        self.substeps = substeps

    def sweep(self) -> None:
        old, new = self.old, self.new
        old[0], old[-1], old[:, 0], old[:, -1] = old[1], old[-2], old[:, 1], old[:, -2]
        # Flat slices are faster than 2D ones. What they put in the border is replaced before it is read.
        pitch, source, target = old.shape[1], old.ravel(), new.ravel()
        scratch = np.empty(CELLS_AT_ONCE, np.float32)
        for first in range(pitch, old.size - pitch, CELLS_AT_ONCE):
            end = min(first + CELLS_AT_ONCE, old.size - pitch)
            around, out = scratch[: end - first], target[first:end]
            np.add(source[first - 1 : end - 1], source[first + 1 : end + 1], out=around)
            around += source[first - pitch : end - pitch]
            around += source[first + pitch : end + pitch]
            around *= RATE
            np.multiply(source[first:end], 1 - 4 * RATE, out=out)
            out += around
        self.old, self.new = new, old

    def advance(self, ticks: int) -> None:
        for _ in range(ticks * self.substeps):
            self.sweep()

    def values(self) -> Field:
        return self.old[1:-1, 1:-1]


if __name__ == "__main__":
    measure(Plate, parser().parse_args())
