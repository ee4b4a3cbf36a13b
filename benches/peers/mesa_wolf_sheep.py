"""`configs/wolf-sheep.toml` on Mesa: sheep move, wolves move and hunt, and the sheep that are left graze.

It uses `mesa.space`, whose grids are far lighter than those with an object for each cell, and an array for the grass.
"""

from typing import ClassVar

import mesa
import numpy as np
from mesa.space import MultiGrid

from mesa_run import measure

REGROWTH = 10
AROUND = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]


class Animal(mesa.Agent):
    CELLS_EACH: ClassVar[int]
    MOST_ENERGY: ClassVar[int]
    GAIN: ClassVar[int]
    FERTILITY: ClassVar[float]

    def __init__(self, model: "Meadow", cell: tuple[int, int], energy: float) -> None:
        super().__init__(model)
        self.energy = energy
        model.grid.place_agent(self, cell)

    def wander(self) -> None:
        (x, y), (dx, dy) = self.pos, self.random.choice(AROUND)
        self.model.grid.move_agent(self, (x + dx, y + dy))

    def die(self) -> None:
        self.model.grid.remove_agent(self)
        self.remove()

    def live(self, has_eaten: bool) -> None:
        self.energy += self.GAIN * has_eaten - 1
        if self.energy <= 0:
            self.die()
        elif self.random.random() < self.FERTILITY:
            self.energy /= 2
            type(self)(self.model, self.pos, self.energy)


class Sheep(Animal):
    CELLS_EACH, MOST_ENERGY, GAIN, FERTILITY = 10, 10, 5, 0.4

    def graze(self) -> None:
        has_eaten = bool(self.model.grass[self.pos] == REGROWTH)
        if has_eaten:
            self.model.grass[self.pos] = 0
        self.live(has_eaten)


class Wolf(Animal):
    CELLS_EACH, MOST_ENERGY, GAIN, FERTILITY = 20, 26, 13, 0.2

    def hunt(self) -> None:
        self.wander()
        prey = [other for other in self.model.grid.iter_cell_list_contents([self.pos]) if isinstance(other, Sheep)]
        if prey:
            self.random.choice(prey).die()
        self.live(bool(prey))


class Meadow(mesa.Model):
    def __init__(self, side: int) -> None:
        super().__init__(seed=1)
        self.grid = MultiGrid(side, side, torus=True)
        growing = self.rng.integers(0, REGROWTH, (side, side), np.int8)
        self.grass = np.where(self.rng.random((side, side)) < 0.5, REGROWTH, growing)
        for species in (Sheep, Wolf):
            for _ in range(round(side * side / species.CELLS_EACH)):
                cell = (self.random.randrange(side), self.random.randrange(side))
                species(self, cell, self.random.randint(1, species.MOST_ENERGY))

    def step(self) -> None:
        np.minimum(self.grass + 1, REGROWTH, out=self.grass)
        self.agents_by_type[Sheep].do("wander")
        self.agents_by_type[Wolf].shuffle_do("hunt")
        self.agents_by_type[Sheep].shuffle_do("graze")

    def metrics(self) -> dict[str, float]:
        return {
            "sheep": len(self.agents_by_type[Sheep]),
            "wolves": len(self.agents_by_type[Wolf]),
            "grass": int(np.count_nonzero(self.grass == REGROWTH)),
        }


if __name__ == "__main__":
    measure(Meadow)
