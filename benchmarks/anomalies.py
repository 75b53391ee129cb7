"""The anomaly detector's NAB score, its leave-one-out score and its scaling.

Usage: python benchmarks/anomalies.py [FOLDER], where FOLDER holds the labelled series of the
Numenta Anomaly Benchmark with their windows.json and score.py.
"""

import json
import runpy
import sys
from itertools import product
from pathlib import Path
from timeit import repeat

import numpy as np

from griffin_airflow.metrics.anomalies.detector import Detector, Tuning
from griffin_airflow.metrics.anomalies.replay import step_in
from griffin_airflow.metrics.anomalies.series_files import SeriesFile

# In the order of Tuning's fields: memory, recent, margin, habit, ceiling.
CANDIDATES = [
    Tuning(*values)
    for values in product((2016, 3000, 4032), (12, 48, 144), (1.05, 1.2, 1.4), (4, 6), (7,))
]


def load(path, windows):
    points = SeriesFile(path).points()
    times, values = np.array([(point.seconds, point.value) for point in points]).T
    return [point.timestamp for point in points], windows, times, values


def alerted(series, tuning):
    timestamps, windows, times, values = series
    low, high = Detector(step_in(times), tuning=tuning).ranges(times, values)
    return timestamps, windows, np.flatnonzero((values < low) | (values > high)).tolist()


def leave_one_out(corpus, nab_score):
    """Each series' alerts under the settings that score best on all the others."""
    tried = [[alerted(series, tuning) for series in corpus] for tuning in CANDIDATES]
    return [
        max(tried, key=lambda runs: nab_score(runs[:out] + runs[out + 1 :]))[out]
        for out in range(len(corpus))
    ]


def seconds_to_judge(points, first=0):
    times = np.arange(points) * 300.0
    values = (
        100 + 30 * np.sin(times * np.pi / 43_200) + np.random.default_rng(0).normal(size=points)
    )
    return min(repeat(lambda: Detector(300).ranges(times, values, first), number=1, repeat=5))


def main(folder):
    nab_score = runpy.run_path(str(folder / "score.py"))["nab_score"]
    labels = json.loads((folder / "windows.json").read_text())
    corpus = [load(folder / name, windows) for name, windows in labels.items()]
    runs = [alerted(series, Tuning()) for series in corpus]
    print(f"NAB score with the defaults: {nab_score(runs):.1f}")
    print(f"Alerts: {sum(len(rows) for *_, rows in runs)} in {sum(len(r[0]) for r in runs):,} rows")
    left_out = nab_score(leave_one_out(corpus, nab_score))
    print(f"Leave-one-out score over {len(CANDIDATES)} settings: {left_out:.1f}")
    short, long = seconds_to_judge(2_000), seconds_to_judge(20_000)
    print(f"Replay: 2,000 points {short:.3f} s, 20,000 points {long:.3f} s, {long / short:.1f}x")
    reach = Detector(300).reach
    print(f"One point after {reach:,}: {seconds_to_judge(reach + 1, reach):.3f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[2] / "shared" / "anomaly")
