"""How a peer's program answers: one line of JSON, with its rate and check values, or with why it cannot run."""

import json
import sys
from typing import NoReturn


def answer(rate: float, checks: dict[str, float]) -> None:
    print(json.dumps({"rate": rate, "checks": checks}))


def decline(reason: object) -> NoReturn:
    print(json.dumps({"not_measured": str(reason).strip().splitlines()[0]}))
    sys.exit(0)
