"""The stencil as a hand-written CUDA kernel, one sweep a launch, in the fastest of a few shapes."""

import time
from itertools import product
from pathlib import Path

import numpy as np

from heat import RATE, Field, measure, parser
from protocol import decline

try:
    import cupy
except ImportError as error:
    decline(f"CuPy is not installed ({error})")

# Threads in a block, and rows for each thread.
Shape = tuple[int, int]


class Plate:
    def __init__(self, start: Field, substeps: int) -> None:
        if start.shape[1] % 4:
            decline("the CUDA kernel needs a width that is a multiple of four")
        self.kernel = cupy.RawKernel(Path(__file__).with_name("heat.cu").read_text(), "sweep")
        self.old, self.new, self.substeps = cupy.asarray(start), cupy.empty(start.shape, np.float32), substeps
        self.shape = min(product((128, 256), (1, 4, 8, 16, 32)), key=self.trial)

    def launch(self, shape: Shape) -> None:
        (threads, rows), (height, width) = shape, self.old.shape
        blocks = (-(-width // (4 * threads)), -(-height // rows))
        self.kernel(blocks, (threads,), (self.old, self.new, np.int32(width), np.int32(height), np.int32(rows), RATE))

    def trial(self, shape: Shape) -> float:
        """The seconds that some sweeps take. The buffers are not swapped, so the field stays as it is."""
        self.launch(shape)
        cupy.cuda.runtime.deviceSynchronize()
        started = time.perf_counter()
        for _ in range(20):
            self.launch(shape)
        cupy.cuda.runtime.deviceSynchronize()
        return time.perf_counter() - started

    def advance(self, ticks: int) -> None:
        for _ in range(ticks * self.substeps):
            self.launch(self.shape)
            self.old, self.new = self.new, self.old
        cupy.cuda.runtime.deviceSynchronize()

    def values(self) -> Field:
        return np.asarray(self.old.get(), np.float32)


def main() -> None:
    arguments = parser().parse_args()
    try:
        cupy.cuda.runtime.getDeviceCount()
    except RuntimeError as error:
        decline(f"CuPy finds no NVIDIA card ({error})")
    measure(Plate, arguments)


if __name__ == "__main__":
    main()
