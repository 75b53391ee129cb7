"""The HTML profile against fg-data-profiling's minimal mode: `python -m benchmarks.profiler`.

Each side runs in its own process and goes from the same DataFrame to a finished page. Imports
and a first, warming run are not timed.
"""

import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable
from numbers import Real
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

PEER = "fg-data-profiling==4.20.0"
TARGET_RATIOS = {1_000: 5, 100_000: 2}
REPEATS = 3
PEER_NAMES = {
    **{name: name for name in ("min", "max", "mean", "sum", "skewness", "kurtosis")},
    **{name: name for name in ("min_length", "mean_length", "max_length")},
    "p05": "5%",
    "p25": "25%",
    "median": "50%",
    "p75": "75%",
    "p95": "95%",
    "stddev": "std",
    **{name: f"n_{name}" for name in ("missing", "distinct", "zeros", "negative", "infinite")},
}
Figures = dict[str, dict[str, float]]


def make_table(rows: int) -> pd.DataFrame:
    rng = np.random.Generator(np.random.PCG64(1))
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "age": rng.integers(0, 100, rows),
            "amount": rng.lognormal(3, 1, rows).round(2),
            "change": rng.normal(0, 5, rows),
            "score": np.where(rng.random(rows) < 0.1, np.nan, rng.random(rows)),
            "active": rng.random(rows) < 0.3,
            "country": rng.choice(["Norway", "Peru", "Japan", "Côte d'Ivoire"], rows),
            "email": [f"user{n}@example.org" for n in rng.integers(0, rows, rows)],
            "note": [f"order {n} was late" if n % 5 else None for n in rng.integers(0, 500, rows)],
            "seen": pd.to_datetime(1_700_000_000 + rng.integers(0, 10**7, rows), unit="s"),
        }
    )


def griffin(table: pd.DataFrame) -> Callable[[], Figures]:
    from griffin_airflow.profiler import Settings, profile_html
    from griffin_airflow.profiler.profile import build_profile

    profile_html(table, row_values=True)
    return lambda: {
        column.name: {"missing": column.missing, "distinct": column.distinct, **column.statistics}
        for column in build_profile(table, Settings(), row_values=True).columns
    }


def peer(table: pd.DataFrame) -> Callable[[], Figures]:
    from data_profiling import ProfileReport

    report = ProfileReport(table, minimal=True, progress_bar=False)
    report.to_html()
    return lambda: {
        name: {
            ours: float(found[theirs])
            for ours, theirs in PEER_NAMES.items()
            if isinstance(found.get(theirs), Real)
        }
        for name, found in report.get_description().variables.items()
    }


def measure(side: str) -> None:
    build = {"griffin": griffin, "peer": peer}[side]
    build(make_table(100))
    results = []
    for rows in TARGET_RATIOS:
        seconds = []
        for _ in range(REPEATS):
            table = make_table(rows)
            start = time.perf_counter()
            figures = build(table)
            seconds.append(time.perf_counter() - start)
        results.append({"seconds": median(seconds), "figures": figures()})
    print(json.dumps(results))


def run_side(python: Path, side: str) -> Any:
    result = subprocess.run(
        # -P keeps this folder's modules from hiding the libraries'.
        [python, "-P", __file__, side],
        env=os.environ | {"YDATA_PROFILING_NO_ANALYTICS": "1"},
        capture_output=True,
        text=True,
    )
    if result.returncode:
        sys.exit(result.stderr)
    return json.loads(result.stdout.splitlines()[-1])


def agrees(ours: float, theirs: float) -> bool:
    # The absolute tolerance is for figures that are zero but for rounding, such as a skewness.
    return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-12)


def main() -> None:
    # Imported here, since the peer's environment runs this file too.
    from benchmarks.harness import peer_python

    passed = True
    sides = (
        run_side(Path(sys.executable), "griffin"),
        run_side(peer_python("fg-data-profiling", PEER), "peer"),
    )
    for (rows, target), ours, theirs in zip(TARGET_RATIOS.items(), *sides, strict=True):
        compared = {
            f"{column}.{name}": agrees(ours["figures"][column][name], value)
            for column, figures in theirs["figures"].items()
            for name, value in figures.items()
            if name in ours["figures"][column]
        }
        differing = [name for name, same in compared.items() if not same]
        ratio = theirs["seconds"] / ours["seconds"]
        print(
            f"{rows:,} rows: {ours['seconds']:.3f} s against {theirs['seconds']:.3f} s,"
            f" {ratio:.1f}x (target {target}x); {sum(compared.values())} of {len(compared)}"
            " statistics agree",
            *differing,
        )
        passed &= ratio >= target and bool(compared) and not differing
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    measure(sys.argv[1]) if sys.argv[1:] else main()
