"""How the Mesa peers are timed."""

import argparse
import gc
import time
from collections.abc import Callable, Sized
from typing import Protocol

from protocol import answer


class Model(Protocol):
    @property
    def agents(self) -> Sized: ...

    def step(self) -> None: ...

    def metrics(self) -> dict[str, float]:
        """Named as in the world file."""


def measure(make: Callable[[int], Model]) -> None:
    options = argparse.ArgumentParser()
    options.add_argument("side", type=int)
    options.add_argument("ticks", type=int)
    arguments = options.parse_args()
    # With millions of objects alive, the cycle collector would take much of the time and find nothing.
    gc.disable()
    model, steps = make(arguments.side), 0
    started = time.perf_counter()
    for _ in range(arguments.ticks):
        steps += len(model.agents)
        model.step()
    answer(steps / (time.perf_counter() - started), {"agent_steps": steps, **model.metrics()})
