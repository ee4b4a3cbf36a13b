"""The stencil in JAX, on the CPU or a GPU: one compiled loop of sweeps, which reuses its input's memory."""

from functools import partial

import numpy as np

from heat import RATE, Field, measure, parser
from protocol import decline

try:
    import jax
    import jax.numpy as jnp
except ImportError as error:
    decline(f"JAX is not installed ({error})")


def sweep(_: int, heat: jax.Array) -> jax.Array:
    # XLA fuses a constant pad into the sum, but makes a whole copy for one that repeats the edge.
    padded = jnp.pad(heat, 1)
    around = (padded[1:-1, :-2] + padded[1:-1, 2:]) + (padded[:-2, 1:-1] + padded[2:, 1:-1])
    along, across = (jnp.full(side, 2, jnp.float32).at[0].set(1).at[-1].set(1) for side in heat.shape)
    return heat + RATE * (around - (along[:, None] + across) * heat)


def two_sweeps(_: int, heat: jax.Array) -> jax.Array:
    """With two, the loop's buffer is written in place. The barrier stops XLA from working out the first five times."""
    return sweep(0, jax.lax.optimization_barrier(sweep(0, heat)))


@partial(jax.jit, static_argnums=1, donate_argnums=0)
def tick(heat: jax.Array, substeps: int) -> jax.Array:
    heat = jax.lax.fori_loop(0, substeps // 2, two_sweeps, heat)
    return sweep(0, heat) if substeps % 2 else heat


class Plate:
    def __init__(self, device: jax.Device, start: Field, substeps: int) -> None:
        self.heat, self.substeps = jnp.array(start, device=device), substeps

    def advance(self, ticks: int) -> None:
        for _ in range(ticks):
            self.heat = tick(self.heat, self.substeps)
        self.heat.block_until_ready()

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
