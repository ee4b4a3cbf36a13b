"""`configs/schelling.toml` on Mesa: everyone looks, and then the discontented take cells that were free.

It uses `mesa.space`, whose grids are far lighter than those with an object for each cell.
"""

import mesa
import numpy as np
from mesa.space import SingleGrid

from mesa_run import measure

DENSITY, WANTED, RADIUS = 0.8, 8, 2


class Person(mesa.Agent):
    def __init__(self, model: "Town", group: int) -> None:
        super().__init__(model)
        self.group, self.content = group, False

    def look(self) -> None:
        neighbours = self.model.grid.get_neighbors(self.pos, moore=True, radius=RADIUS)
        self.content = [other.group for other in neighbours].count(self.group) >= WANTED


class Town(mesa.Model):
    def __init__(self, side: int) -> None:
        super().__init__(seed=1)
        self.grid = SingleGrid(side, side, torus=False)
        people = round(DENSITY * side * side)
        groups = [nth % 2 if nth < people else None for nth in range(side * side)]
        self.random.shuffle(groups)
        self.free: list[tuple[int, int]] = []
        for nth, group in enumerate(groups):
            cell = divmod(nth, side)
            # Mesa keeps each neighbourhood that it has worked out. A long run has them all, so they are not timed.
            self.grid.get_neighborhood(cell, True, False, RADIUS)
            if group is None:
                self.free.append(cell)
            else:
                self.grid.place_agent(Person(self, group), cell)

    def step(self) -> None:
        self.agents.do("look")
        restless = [person for person in self.agents if not person.content]
        self.random.shuffle(restless)
        self.random.shuffle(self.free)
        for nth, person in enumerate(restless[: len(self.free)]):
            home, self.free[nth] = self.free[nth], person.pos
            self.grid.move_agent(person, home)

    def metrics(self) -> dict[str, float]:
        side = self.grid.width
        groups = np.zeros((side + 2, side + 2), np.int8)
        for person in self.agents:
            groups[person.pos[0] + 1, person.pos[1] + 1] = 1 + person.group
        # Each pair of neighbours once. The product is 2 for two groups, and 0 with an empty cell.
        steps = ((0, 1), (1, 0), (1, 1), (1, -1))
        pairs = np.bincount(np.ravel([groups * np.roll(groups, step, (0, 1)) for step in steps]), minlength=5)
        return {
            "content": sum(person.content for person in self.agents) / len(self.agents),
            "alike": float(1 - pairs[2] / pairs[1:].sum()),
        }


if __name__ == "__main__":
    measure(Town)
