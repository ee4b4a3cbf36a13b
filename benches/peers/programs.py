"""Runs Scentfield and the peers, each as a process of its own, and reads what they print."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


class Failed(Exception):
    """A program failed, or the two sides did not do the same work."""


class NotMeasured(Exception):
    """A peer cannot run on this machine."""


@dataclass(frozen=True)
class Finished:
    out: str
    seconds: float
    peak_bytes: int

    @property
    def result(self) -> dict[str, Any]:
        return dict(json.loads(self.out.splitlines()[-1]))


def execute(*command: object) -> Finished:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=out, stderr=err)
        # Unlike `wait`, this tells of this one process's memory.
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            words = " ".join(str(word) for word in command)
            raise Failed(f"`{words}` ended with status {process.returncode}:\n{err.read()[-2000:].strip()}")
        return Finished(out.read(), seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


@dataclass(frozen=True)
class Run:
    """What `scentfield run --json` said."""

    ticks: int
    seconds: float
    agent_steps: int
    cell_updates: int
    hash: str
    metrics: dict[str, float]
    process: Finished


@dataclass(frozen=True)
class Yardsticks:
    adapter: str
    is_software: bool
    copy_bytes_per_second: float
    empty_dispatch_seconds: float
    plain_cells_per_second: float


@dataclass(frozen=True)
class Answer:
    """What a peer said."""

    rate: float
    checks: dict[str, float]


@dataclass(frozen=True)
class Programs:
    scentfield: Path
    rust_peers: Path
    scratch: Path

    def run(self, world: str | Path, ticks: int, settings: list[str], *options: object) -> Run:
        words = [word for setting in settings for word in ("--set", setting)]
        process = execute(self.scentfield, "run", world, "--json", "--ticks", ticks, *words, *options)
        said = process.result
        keys = ("ticks", "seconds", "agent_steps", "cell_updates", "hash", "metrics")
        return Run(**{key: said[key] for key in keys}, process=process)

    def without_metrics(self, world: str) -> Path:
        """A copy of a built-in world that takes no metrics, since the peers take none while they are timed."""
        text = (ROOT / "configs" / f"{world}.toml").read_text(encoding="utf-8")
        copy = self.scratch / f"{world}.toml"
        copy.write_text(re.sub(r"^\[(metrics|view)\]\n(?:[^\[\n].*\n|\n)*", "", text, flags=re.M), encoding="utf-8")
        return copy

    def yardsticks(self, side: int) -> Yardsticks:
        said = execute(self.scentfield, "bench", "--yardsticks", "--json", "--sizes", side).result
        return Yardsticks(
            said["adapter"],
            said["is_software"],
            1e9 * said["copy_gb_per_second"],
            said["empty_dispatch_seconds"],
            said["plain"][0]["cells_per_second"],
        )

    def python_peer(self, name: str, *arguments: object) -> Answer:
        return answer_of(execute(sys.executable, HERE / f"{name}.py", *arguments))

    def rust_peer(self, *arguments: object) -> Answer:
        if not self.rust_peers.exists():
            raise NotMeasured("the Rust peers are not built; run scripts/peers")
        return answer_of(execute(self.rust_peers, *arguments))


def answer_of(process: Finished) -> Answer:
    said = process.result
    if "not_measured" in said:
        raise NotMeasured(said["not_measured"])
    return Answer(said["rate"], said["checks"])
