"""Times Scentfield beside its peers, and prints the ratios and whether each target is met.

It exits with 1 if a program fails or the two sides disagree. A missed target is only reported.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from programs import ROOT, Failed, NotMeasured, Programs
from rows import HARDWARE, SOFTWARE, Rows
from table import Gap, columns

ROWS = SOFTWARE | HARDWARE


def rows_named(word: str) -> list[str]:
    """A row's name, or the start or the end of several, as in `schelling` or `mesa`."""
    names = [name for name in ROWS if name.startswith(f"{word}-") or name.endswith(f"-{word}")]
    if word not in ROWS and not names:
        raise argparse.ArgumentTypeError(f"there is no row `{word}`; there is {', '.join(ROWS)}")
    return [word] if word in ROWS else names


def divisor(word: str) -> int:
    if not 1 <= int(word) <= 64:
        raise argparse.ArgumentTypeError("expected a number from 1 to 64")
    return int(word)


def parse() -> argparse.Namespace:
    options = argparse.ArgumentParser(prog="scripts/peers", description=__doc__, epilog=f"rows: {', '.join(ROWS)}")
    options.add_argument("rows", nargs="*", type=rows_named, metavar="ROW", help="by default, all for the adapter")
    options.add_argument("--shrink", type=divisor, default=1, help="divide every side by this, and judge no target")
    options.add_argument("--binary", type=Path, default=ROOT / "target/release/scentfield")
    options.add_argument("--rust-peers", type=Path, default=ROOT / "target/peers/rust/release/peers")
    return options.parse_args()


def compare(rows: Rows, names: list[str]) -> bool:
    started, yardsticks = time.perf_counter(), rows.programs.yardsticks(16)
    own, all_ran = SOFTWARE if yardsticks.is_software else HARDWARE, True
    print(f"{yardsticks.adapter}\n\n{columns('work', 'Scentfield', 'against', 'figure', 'target')}", flush=True)
    for name in names or own:
        try:
            for line in ROWS[name](rows):
                print(line.show(judges=rows.shrink == 1 and name in own), flush=True)
        except NotMeasured as reason:
            print(Gap(name, str(reason)).show(judges=False), flush=True)
        except Failed as failure:
            all_ran = False
            print(columns(name, f"FAILED: {failure}"), flush=True)
    if yardsticks.is_software and not names:
        print(f"\nNot measured, because there is no hardware GPU: {', '.join(HARDWARE)}.")
    print(f"\nIt took {time.perf_counter() - started:.0f} s.")
    return all_ran


def main() -> int:
    arguments = parse()
    names = list(dict.fromkeys(name for names in arguments.rows for name in names))
    with tempfile.TemporaryDirectory() as scratch:
        programs = Programs(arguments.binary.resolve(), arguments.rust_peers.resolve(), Path(scratch))
        try:
            return 0 if compare(Rows(programs, arguments.shrink), names) else 1
        except (Failed, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            return 1


if __name__ == "__main__":
    sys.exit(main())
