import json
import runpy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from griffin_airflow.jobs.anomalies import AnomalyCheck
from griffin_airflow.metrics.anomalies import checks
from griffin_airflow.metrics.anomalies.detector import Detector
from griffin_airflow.metrics.anomalies.forecasts import DAY
from griffin_airflow.metrics.anomalies.replay import replay_points
from griffin_airflow.metrics.anomalies.series_files import SeriesFile
from tests.shared_data import SHARED, needs_shared

WEEK = np.array([1, 1.1, 1.05, 1, 0.95, 0.6, 0.5])


def flagged(values, step=DAY, at=None, **options):
    values = np.array(values, float)
    times = (np.arange(len(values)) if at is None else at) * float(step)
    low, high = checks.ranges(AnomalyCheck(**options), step, times, values)
    return np.flatnonzero((values < low) | (values > high)).tolist()


def daily(count, seed=0, noise=0.03, trend=0.003, additive=False):
    days = np.arange(count)
    normal = 1000 * (1 + trend * days) * WEEK[(days + seed) % 7]
    scale = 1000 if additive else normal
    return normal + scale * np.random.default_rng(seed).normal(0, noise, count)


def cyclic(count, per_day, seed=0):
    shape = 1000 + 700 * np.sin(np.arange(count) * 2 * np.pi / per_day)
    return shape * np.random.default_rng(seed).normal(1, 0.03, count)


@pytest.mark.parametrize(
    "kind", [{"noise": 0.02}, {"noise": 0.05, "trend": -0.002}, {"noise": 0.02, "additive": True}]
)
def test_every_halved_day_is_flagged_and_few_others(kind):
    false_alarms = 0
    for seed in range(20):
        values = daily(200, seed, **kind)
        halved = np.random.default_rng(seed).choice(np.arange(13, 200), 5, replace=False)
        values[halved] /= 2
        alerts = set(flagged(values))
        assert alerts >= set(halved)
        false_alarms += len(alerts) - len(halved)
    assert false_alarms < 20 * 188 / 200


@pytest.mark.parametrize("seed", range(7))
def test_fourteen_days_are_enough(seed):
    values = daily(14, seed, noise=0.02)
    assert flagged(values) == []
    values[-1] /= 2
    assert flagged(values) == [13]


def test_a_rate_that_has_always_been_100():
    assert flagged([100] * 20 + [99.9] + [100] * 5 + [99.9]) == [20, 26]
    assert flagged([100] * 500 + [99.9] + [100] * 50 + [99.9], step=3600) == [500, 551]
    assert flagged([0.1 * n for n in range(300)]) == []


@pytest.mark.parametrize("per_day", [24, 288])
def test_an_outage_does_not_hide_the_next_fall_even_at_night(per_day):
    values = cyclic(30 * per_day, per_day)
    outage, night = list(range(20 * per_day, 20 * per_day + 3)), int(22.75 * per_day)
    values[outage], values[night] = 0, values[night] / 2
    alerts = set(flagged(values, DAY / per_day))
    assert alerts >= {*outage, night}
    assert len(alerts) - 4 < len(values) / 500


def test_a_lasting_change_of_level_is_accepted():
    values = daily(120)
    values[60:] *= 2
    alerts = flagged(values)
    assert alerts[0] == 60
    assert alerts[-1] < 67


def test_gaps_do_not_shift_the_cycle():
    values, days = daily(120), np.delete(np.arange(120), [40, 41, 42, *range(70, 80), 95])
    assert flagged(values[days], at=days) == []


def test_options():
    values = [100, 101, 99, 100, 101, 99, 100, 101, 99, 100, 150, 100, 50]
    assert flagged(values, direction="up") == [10]
    assert flagged(values, direction="down") == [12]
    assert flagged([100, 110, np.nan, 121, 100], max_change=10) == [3, 4]
    assert flagged([100, 110, 121, 100], max_change_percent=10) == [3]
    noisy = np.random.default_rng(1).standard_t(3, 400)
    low, medium, high = (set(flagged(noisy, sensitivity=s)) for s in ("low", "medium", "high"))
    assert low < medium < high


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.sampled_from([1, 4, 24, 288]), st.integers(0, 999), st.integers(1, 400))
def test_a_range_depends_only_on_the_points_within_reach_before_it(per_day, seed, extra):
    detector, random = Detector(DAY / per_day), np.random.default_rng(seed)
    row = detector.reach + extra
    times = np.cumsum(random.choice([1, 1, 1, 1, 1, 1, 3], row + 50)) * detector.step
    values = np.where(random.random(row + 50) < 0.03, np.nan, random.lognormal(size=row + 50))
    whole = detector.ranges(times, values, row - 1)[:, 1]
    values[row] = 1e9
    part = detector.ranges(times[extra : row + 1], values[extra : row + 1], detector.reach)
    assert part[:, 0].tolist() == whole.tolist()


@needs_shared
def test_the_score_on_real_series():
    folder, corpus = SHARED / "anomaly", []
    for name, windows in json.loads((folder / "windows.json").read_text()).items():
        points = SeriesFile(folder / name).points()
        rows = [alert.row for alert in replay_points(AnomalyCheck(), points).alerts]
        corpus.append(([point.timestamp for point in points], windows, rows))
    assert runpy.run_path(str(folder / "score.py"))["nab_score"](corpus) >= 70
