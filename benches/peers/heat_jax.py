"""The stencil in JAX, on the CPU or a GPU: a compiled sweep, repeated in the faster of two ways."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from heat import RATE, Field, measure, parser
from protocol import decline

try:
    import jax
    import jax.numpy as jnp
except ImportError as error:
    decline(f"JAX is not installed ({error})")


@jax.jit
def sweep(heat: jax.Array) -> jax.Array:
    # Padding with zeros and counting each cell's neighbours is faster than a pad that repeats the edge.
    left, right = jnp.pad(heat[:, :-1], ((0, 0), (1, 0))), jnp.pad(heat[:, 1:], ((0, 0), (0, 1)))
    up, down = jnp.pad(heat[:-1], ((1, 0), (0, 0))), jnp.pad(heat[1:], ((0, 1), (0, 0)))
    along, across = (jnp.full(side, 2, jnp.float32).at[0].set(1).at[-1].set(1) for side in heat.shape)
    return heat + RATE * ((left + right) + (up + down) - (along[:, None] + across) * heat)


@jax.jit
def in_one_call(heat: jax.Array, sweeps: int) -> jax.Array:
    return jax.lax.fori_loop(0, sweeps, lambda _, heat: sweep(heat), heat)


def call_by_call(heat: jax.Array, sweeps: int) -> jax.Array:
    for _ in range(sweeps):
        heat = sweep(heat)
    return heat


class Plate:
    def __init__(self, device: jax.Device, start: Field, substeps: int) -> None:
        self.heat, self.substeps = jax.device_put(start, device), substeps
        # A compiled loop may copy its state on each turn, and separate calls allocate.
        self.repeat = min((in_one_call, call_by_call), key=self.trial)

    def trial(self, repeat: Callable[[jax.Array, int], jax.Array]) -> float:
        repeat(self.heat, 1).block_until_ready()
        started = time.perf_counter()
        repeat(self.heat, self.substeps).block_until_ready()
        return time.perf_counter() - started

    def advance(self, ticks: int) -> None:
        self.heat = self.repeat(self.heat, ticks * self.substeps).block_until_ready()

    def values(self) -> Field:
        return np.array(self.heat)


def main() -> None:
    options = parser()
    options.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    arguments = options.parse_args()
    try:
        device = jax.devices(arguments.device)[0]
    except RuntimeError:
        decline(f"JAX finds no {arguments.device.upper()}")
    measure(partial(Plate, device), arguments)


if __name__ == "__main__":
    main()
