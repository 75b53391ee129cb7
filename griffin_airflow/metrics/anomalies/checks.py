"""Applies one anomaly check to one series of numbers."""

from math import isfinite, isnan

import numpy as np

from griffin_airflow.jobs.anomalies import AnomalyCheck
from griffin_airflow.metrics.anomalies.detector import FEWEST_ERRORS, Detector
from griffin_airflow.metrics.anomalies.forecasts import Floats
from griffin_airflow.metrics.results import Expected

_WIDTHS = {"low": 1.5, "medium": 1, "high": 0.7}
_POSSIBLE = {"score": (0, 100), "total": (0, np.inf)}


def ranges(
    check: AnomalyCheck, step: float, times: Floats, values: Floats, first: int = 0
) -> Floats:
    """Low and high for each point from `first` on: NaN if unknown, infinite if not checked."""
    if check.learns:
        found = Detector(step, _WIDTHS[check.sensitivity]).ranges(times, values, first)
    else:
        found = _change_limits(check, values, Detector(step).reach)[:, first:]
    if check.direction != "both":
        row, unlimited = (0, -np.inf) if check.direction == "up" else (1, np.inf)
        found[row, ~np.isnan(found[row])] = unlimited
    return found


def _change_limits(check: AnomalyCheck, values: Floats, reach: int) -> Floats:
    index = np.arange(len(values))
    latest = np.maximum.accumulate(np.where(np.isnan(values), -reach - 1, index))
    previous = np.concatenate([[-reach - 1], latest[:-1]])
    last = np.where(index - previous <= reach, values[np.maximum(previous, 0)], np.nan)
    allowed = np.full(len(values), np.inf if check.max_change is None else check.max_change)
    if check.max_change_percent is not None:
        allowed = np.minimum(allowed, np.abs(last) * check.max_change_percent / 100)
    allowed *= 1 + 1e-9  # A change of exactly the limit passes, however it rounds.
    return np.array([last - allowed, last + allowed])


def expected(check: AnomalyCheck, metric: str, value: float, low: float, high: float) -> Expected:
    if isnan(low):
        needs = f"{FEWEST_ERRORS + 1} earlier values" if check.learns else "an earlier value"
        return Expected(metric=metric, reason=f"{metric}: still learning; it needs {needs}")
    anomalous = not low <= value <= high
    side = "below" if value < low else "above" if anomalous else "within"
    least, most = _POSSIBLE.get(metric, (-np.inf, np.inf))
    if least <= value <= most and low <= most and high >= least:
        low, high = (
            (max(low, least) if isfinite(low) else low),
            (min(high, most) if isfinite(high) else high),
        )
    # As many digits as it takes to tell the value from the end that it crossed.
    crossed = low if value < low else high
    digits = (
        next((n for n in range(4, 13) if _text(value, n) != _text(crossed, n)), 4)
        if anomalous
        else 4
    )
    ends = [_text(end, digits) for end in (low, high) if isfinite(end)]
    span = " to ".join(dict.fromkeys(ends))
    span += "" if len(ends) == 2 else " or more" if isfinite(low) else " or less"
    kind = "expected" if check.learns else "allowed"
    return Expected(
        metric=metric,
        low=low if isfinite(low) else None,
        high=high if isfinite(high) else None,
        anomalous=anomalous,
        reason=f"{metric} is {_text(value, digits)}, {side} the {kind} {span}",
    )


def _text(number: float, digits: int) -> str:
    return f"{number:,.0f}" if 10 ** (digits - 1) <= abs(number) < 1e15 else f"{number:,.{digits}g}"
