"""Runs the named races, or all of them, and prints a Markdown table."""

import argparse

from benchmarks import races, shapes, tasks
from benchmarks.harness import WORK, orders, ours

RACES = (
    "suite",
    "common",
    "comparison",
    "expectations",
    "small",
    "connect",
    "backfill",
    "parsing",
    "tasks",
    "scale",
    "shapes",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="RACE", help=", ".join(RACES))
parser.add_argument("--repeats", type=int, default=3)
parser.add_argument("--shape", action="append", default=[], help="only this shape")
given = parser.parse_args()
if unknown := set(given.names) - set(RACES):
    parser.error(f"no race is called {unknown.pop()}")

WORK.mkdir(exist_ok=True)
ours(orders(100_000), races.SUITE).run()  # A machine's first run leaves the class archive.
print("| Work | Ours | Peer | The peer's | Ratio |\n|---|---|---|---|---|", flush=True)
for name in given.names or RACES:
    if name == "shapes":
        shapes.run(given.repeats, given.shape)
    elif name == "tasks":
        tasks.run(given.repeats)
    else:
        getattr(races, name)(given.repeats)
