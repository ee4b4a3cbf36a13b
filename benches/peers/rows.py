"""Each row times Scentfield and what it is held against in turn, and checks that both did the same work."""

import importlib.util
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from programs import HERE, ROOT, Answer, Failed, NotMeasured, Programs, Run, execute
from table import Gap, Line, Target, rate

Lines = Iterator[Line | Gap]

# Rounding moves a temperature of about 50 by some 1e-5, and one sweep too few or a wrong edge moves some by over 0.1.
SAME_FIELD = 1e-3
# Agents are sorted once in this many ticks.
SORTING = 48
# The ticks in `shoe-store`'s day. In a run of under 8,000, passes are not fused.
WORKING_DAY = 28_800


def size(side: int) -> str:
    return f"world.size=[{side},{side}]"


@dataclass(frozen=True)
class Fields:
    """Scentfield's `heat` at tick 0 and at tick 1."""

    start: Path
    expected: Path
    substeps: int


@dataclass(frozen=True)
class Contest:
    """An agent model, with about a million agents on a square of `side`."""

    world: str
    side: int
    krabmaga_target: float
    # Two runs' statistics differ by less than this many times 1 / √agents, which is about four standard deviations.
    scatter: float


@dataclass(frozen=True)
class Rows:
    programs: Programs
    shrink: int

    def side(self, full: int) -> int:
        """The CUDA kernel needs a multiple of four."""
        return full if self.shrink == 1 else full // self.shrink // 4 * 4

    def heat_rate(self, side: int, substeps: int, ticks: int) -> float:
        world = self.programs.without_metrics("heat")
        run = self.programs.run(world, ticks, [size(side), f"fields.heat.substeps={substeps}"])
        return run.cell_updates / run.seconds

    def heat_fields(self, side: int, substeps: int) -> Fields:
        folders = [self.programs.scratch / f"heat-{tick}" for tick in (0, 1)]
        world = self.programs.without_metrics("heat")
        for tick, folder in enumerate(folders):
            self.programs.run(world, tick, [size(side), f"fields.heat.substeps={substeps}"], "--out", folder)
        return Fields(folders[0] / "fields/heat.npy", folders[1] / "fields/heat.npy", substeps)

    def stencil_peer(self, program: str, fields: Fields, ticks: int, *options: str) -> tuple[float, str]:
        """Its rate, and how close its field is to Scentfield's."""
        answer = self.programs.python_peer(program, fields.start, fields.expected, fields.substeps, ticks, *options)
        difference = answer.checks["largest_difference"]
        if not difference <= SAME_FIELD:
            raise Failed(f"{program} and Scentfield differ by {difference:g} in a cell after one tick")
        return answer.rate, f"the same field from the same start, to {difference:.1e}"

    def diffusion(self) -> Lines:
        side = self.side(8192)
        work, fields = f"diffusion, {side}², 16 sweeps", self.heat_fields(side, 16)
        plain = self.programs.yardsticks(side).plain_cells_per_second
        ours = self.heat_rate(side, 16, 10)

        def line(name: str, theirs: float, target: Target | None, check: str = "") -> Line:
            return Line(work, rate(ours, "cells"), f"{name} {rate(theirs, 'cells')}", ours / theirs, "×", target, check)

        yield line("plain WGSL", plain, Target("at least", 10))
        for name, ticks, target in (
            ("Numba", 10, Target("at least", 0.5)),
            ("JAX", 4, Target("at least", 2)),
            ("NumPy", 3, None),
        ):
            theirs, check = self.stencil_peer(f"heat_{name.lower()}", fields, ticks)
            yield line(name, theirs, target, check)
            if name == "Numba":
                yield line(name, theirs, Target("at least", 1, is_aim=True))

    def quiet(self) -> Lines:
        side, first = self.side(8192), 8
        can_skip = "--dense" in execute(self.programs.scentfield, "--help").out

        def run(ticks: int, *options: str) -> Run:
            return self.programs.run(HERE / "quiet.toml", ticks, [size(side)], *options)

        def later_rate(short: Run, long: Run) -> float:
            """Without the first ticks, in which no tile is known to be at rest, or the last one's metric."""
            if long.seconds <= short.seconds:
                raise Failed("the longer run took no longer, so the machine is too noisy to time this")
            return (long.cell_updates - short.cell_updates) / (long.seconds - short.seconds)

        options = ["--dense"] if can_skip else []
        dense, skipping = [run(ticks, *options) for ticks in (first, 4 * first)], [run(first), run(4 * first)]
        if [each.hash for each in dense] != [each.hash for each in skipping]:
            raise Failed("skipping quiet tiles changed the hash")
        # A few ticks that skip are too short to time.
        longest = run(400) if skipping[1].seconds < dense[1].seconds / 2 else skipping[1]
        ours, theirs = later_rate(skipping[0], longest), later_rate(*dense)
        shares = " to ".join(f"{each.metrics['stirred']:.2%}" for each in (skipping[0], longest))
        check = f"the same hash at tick {4 * first}; {shares} of the cells are stirred"
        check += "" if can_skip else "; this build has no --dense, so both sides are alike"
        work, against = f"quiet field, {side}²", f"dense {rate(theirs, 'cells')}"
        yield Line(work, rate(ours, "cells"), against, ours / theirs, "×", Target("at least", 20), check)

    def swarm_run(self, side: int, ticks: int) -> Run:
        return self.programs.run(self.programs.without_metrics("swarm"), ticks, [size(side)])

    def swarm(self) -> Lines:
        side = self.side(2048)
        plain, run = self.programs.yardsticks(side).plain_cells_per_second, self.swarm_run(side, SORTING)
        ours, theirs = run.agent_steps / run.seconds, f"plain WGSL {rate(plain, 'cells')}"
        yield Line(f"swarm, {side}²", rate(ours, "steps"), theirs, plain / ours, " cells a step", Target("at most", 15))

    def contest(self, contest: Contest, name: str, ticks: int, peer: Callable[[int], Answer], target: Target) -> Line:
        """Both sides run the same ticks, because the work changes as a model settles or grows."""
        side = self.side(contest.side)
        timed = self.programs.run(self.programs.without_metrics(contest.world), ticks, [size(side)])
        answer = peer(side)
        measured = self.programs.run(contest.world, ticks, [size(side), f"world.sample={ticks}"])
        if measured.hash != timed.hash:
            raise Failed(f"{contest.world} runs differently without its metrics")
        allowed = contest.scatter / math.sqrt(timed.agent_steps / ticks)
        expected = {"agent_steps": timed.agent_steps, **measured.metrics}
        for key, value in expected.items():
            if not abs(answer.checks[key] - value) <= allowed * value:
                raise Failed(f"{contest.world}: {key} is {value:g}, but {answer.checks[key]:g} for {name}")
        both = ", ".join(f"{key} {value:.4g} and {answer.checks[key]:.4g}" for key, value in expected.items())
        ours, theirs = timed.agent_steps / timed.seconds, f"{name} {rate(answer.rate, 'steps')}"
        work, check = f"{contest.world}, {side}²", f"after {ticks} ticks: {both}"
        return Line(work, rate(ours, "steps"), theirs, ours / answer.rate, "×", target, check)

    def against_rust(self, contest: Contest, peer: str, ticks: int) -> Lines:
        name, target = {
            "plain": ("plain Rust", Target("at least", 0.5, is_aim=True)),
            "krabmaga": ("krABMaga", Target("at least", contest.krabmaga_target)),
        }[peer]
        yield self.contest(
            contest, name, ticks, lambda side: self.programs.rust_peer(peer, contest.world, side, ticks), target
        )

    def against_mesa(self, contest: Contest, ticks: int) -> Lines:
        program, target = f"mesa_{contest.world.replace('-', '_')}", Target("at least", 200)
        yield self.contest(contest, "Mesa", ticks, lambda side: self.programs.python_peer(program, side, ticks), target)

    def small_world(self, world: str | Path, ticks: int) -> Lines:
        empty = self.programs.yardsticks(16).empty_dispatch_seconds
        run = self.programs.run(world, max(ticks // self.shrink, 1), [])
        tick, theirs = run.seconds / run.ticks, f"an empty dispatch {1e6 * empty:.1f} µs"
        yield Line(
            Path(world).stem, f"{1e6 * tick:.0f} µs a tick", theirs, tick / empty, " a tick", Target("at most", 3)
        )

    def start(self) -> Lines:
        # The first run fills the driver's cache.
        _, *warm = (self.programs.run("ants", 1, []).process.seconds for _ in range(4))
        yield Line("run ants --ticks 1", "the slowest of 3", "", max(warm), " s", Target("under", 1))

    def huge_swarm(self) -> Lines:
        small, large, ticks = self.side(2048), self.side(16384), 4
        before = max(run.agent_steps / run.seconds for run in (self.swarm_run(small, ticks) for _ in range(3)))
        run = self.swarm_run(large, ticks)
        work, ours = f"swarm, {large}²", run.agent_steps / run.seconds
        theirs = f"on {small}² {rate(before, 'steps')}"
        yield Line(work, rate(ours, "steps"), theirs, 100 * ours / before, "%", Target("at least", 70))
        agents = f"{run.agent_steps // ticks:,} agents"
        yield Line(work, agents, "", run.process.peak_bytes / 2**30, " GiB at the peak", Target("under", 12))

    def gpu_ticks(self, ticks: int) -> int:
        return max(ticks // self.shrink, 1)

    def gpu_bandwidth(self) -> Lines:
        side = self.side(16384)
        copy = self.programs.yardsticks(16).copy_bytes_per_second
        # Each cell is read once and written once.
        ours = 8 * self.heat_rate(side, 1, self.gpu_ticks(500))
        work, theirs = f"diffusion, {side}², 1 sweep", f"a copy {copy / 1e9:.0f} GB/s"
        yield Line(work, f"{ours / 1e9:.0f} GB/s", theirs, 100 * ours / copy, "%", Target("at least", 85))

    def gpu_peers(self) -> Lines:
        side, ticks = self.side(16384), self.gpu_ticks(100)
        work, ours = f"diffusion, {side}², 8 sweeps", self.heat_rate(side, 8, ticks)
        fields, rates = None, []
        for name, package, options in (("CUDA", "cupy", []), ("JAX", "jax", ["--device", "gpu"])):
            try:
                if missing := [each for each in ("numpy", package) if not importlib.util.find_spec(each)]:
                    raise NotMeasured(f"{missing[-1]} is not installed; `scripts/peers --install` installs it")
                fields = fields or self.heat_fields(side, 8)
                theirs, check = self.stencil_peer(f"heat_{package}", fields, ticks, *options)
            except NotMeasured as reason:
                yield Gap(work, f"{name}: {reason}")
                continue
            rates.append(theirs)
            yield Line(work, rate(ours, "cells"), f"{name} {rate(theirs, 'cells')}", ours / theirs, "×", None, check)
        if len(rates) == 2:
            yield Line(
                work, rate(ours, "cells"), "the faster of the two", ours / max(rates), "×", Target("at least", 2)
            )
        else:
            yield Gap(work, f"the target needs both peers; Scentfield does {rate(ours, 'cells')}")

    def gpu_swarm(self) -> Lines:
        side = self.side(20000)
        run = self.swarm_run(side, self.gpu_ticks(2 * SORTING))
        ours = rate(run.agent_steps / run.seconds, "steps")
        yield Line(f"swarm, {side}²", ours, "", run.ticks / run.seconds, " ticks/s", Target("at least", 60))

    def gpu_sugarscape(self) -> Lines:
        side, agents = self.side(4096), 1_600_000 // self.shrink**2
        world = self.programs.without_metrics("sugarscape")
        run = self.programs.run(world, self.gpu_ticks(2 * SORTING), [size(side), f"kinds.citizen.count={agents}"])
        ours, tick = rate(run.agent_steps / run.seconds, "steps"), 1e3 * run.seconds / run.ticks
        check = f"{agents:,} agents at first and, as some starve, {run.agent_steps // run.ticks:,} on average"
        yield Line(f"sugarscape, {side}²", ours, "", tick, " ms a tick", Target("at most", 2.3), check)


SCHELLING = Contest("schelling", 1118, krabmaga_target=20, scatter=5)
WOLF_SHEEP = Contest("wolf-sheep", 2582, krabmaga_target=10, scatter=25)

SOFTWARE: dict[str, Callable[[Rows], Lines]] = {
    "diffusion": Rows.diffusion,
    "quiet": Rows.quiet,
    "swarm": Rows.swarm,
    "schelling-plain": lambda rows: rows.against_rust(SCHELLING, "plain", SORTING),
    "schelling-krabmaga": lambda rows: rows.against_rust(SCHELLING, "krabmaga", 20),
    "schelling-mesa": lambda rows: rows.against_mesa(SCHELLING, 2),
    "wolf-sheep-plain": lambda rows: rows.against_rust(WOLF_SHEEP, "plain", 8),
    "wolf-sheep-krabmaga": lambda rows: rows.against_rust(WOLF_SHEEP, "krabmaga", 8),
    "wolf-sheep-mesa": lambda rows: rows.against_mesa(WOLF_SHEEP, 1),
    "shoe-store": lambda rows: rows.small_world("shoe-store", WORKING_DAY),
    "tills": lambda rows: rows.small_world(ROOT / "tests/crowds/tills.toml", WORKING_DAY),
    "start": Rows.start,
    "huge-swarm": Rows.huge_swarm,
}
HARDWARE: dict[str, Callable[[Rows], Lines]] = {
    "gpu-bandwidth": Rows.gpu_bandwidth,
    "gpu-peers": Rows.gpu_peers,
    "gpu-swarm": Rows.gpu_swarm,
    "gpu-sugarscape": Rows.gpu_sugarscape,
}
