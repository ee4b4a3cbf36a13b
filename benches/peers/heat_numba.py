"""The stencil in Numba: rows in parallel, and an inner loop with no branch, which it vectorises."""

import numba

from heat import FOUR, RATE, Field, measure, parser


@numba.njit(parallel=True, fastmath=True)
def sweep(old: Field, new: Field) -> None:
    height, width = old.shape
    for row in numba.prange(height):
        y = numba.int64(row)
        up, mid, down, out = old[max(y - 1, 0)], old[y], old[min(y + 1, height - 1)], new[y]
        # Counting from 0 shows that no index is negative, so that none is tested for wrapping round.
        for x in range(width - 2):
            around = (mid[x] + mid[x + 2]) + (up[x + 1] + down[x + 1])
            out[x + 1] = mid[x + 1] + RATE * (around - FOUR * mid[x + 1])
        for x, inner in ((0, 1), (width - 1, width - 2)):
            out[x] = mid[x] + RATE * ((mid[x] + mid[inner]) + (up[x] + down[x]) - FOUR * mid[x])


class Plate:
    def __init__(self, start: Field, substeps: int) -> None:
        self.old, self.new, self.substeps = start.copy(), start.copy(), substeps

    def advance(self, ticks: int) -> None:
        for _ in range(ticks * self.substeps):
            sweep(self.old, self.new)
            self.old, self.new = self.new, self.old

    def values(self) -> Field:
        return self.old


if __name__ == "__main__":
    measure(Plate, parser().parse_args())
