"""The little of a result that charts and grids need, which stores give without its document."""

from collections.abc import Sequence
from typing import NamedTuple

from griffin_airflow.metrics.results import Result, Status


class Point(NamedTuple):
    start_us: int
    end_us: int
    measure: str
    status: str
    measuring: bool
    value: float | None
    """The result's headline metric, with the range that an anomaly check expected of it."""
    low: float | None
    high: float | None
    anomalous: bool
    """Whether any of the result's metrics was."""

    @property
    def is_notable(self) -> bool:
        return self.status != Status.HEALTHY or self.anomalous or self.measuring


def numeric_metrics(result: Result) -> list[str]:
    """The one that says the most comes first."""
    figures, checked = result.figures, [each.metric for each in result.verdict.expected]
    names = dict.fromkeys(["score", *checked, *figures.names])
    return [name for name in names if figures.number(name) is not None]


def plotted(result: Result, metric: str | None = None) -> dict[str, float | bool | None]:
    """A point's last four fields, for one metric or else the headline."""
    metric = metric or next(iter(numeric_metrics(result)), "")
    value = None if result.problem else result.figures.number(metric)
    expected = next((each for each in result.verdict.expected if each.metric == metric), None)
    return {
        "value": None if value is None else float(value),
        "low": expected.low if expected else None,
        "high": expected.high if expected else None,
        "anomalous": any(each.anomalous for each in result.verdict.expected),
    }


def thinned(points: Sequence[Point], size: int) -> list[Point]:
    """About `size` ordinary points, the extremes of each stretch, and every notable one."""
    if len(points) <= size:
        return list(points)
    kept = {0, len(points) - 1} | {n for n, point in enumerate(points) if point.is_notable}
    stretch = -(-2 * len(points) // size)
    for first in range(0, len(points), stretch):
        part = enumerate(points[first : first + stretch], first)
        values = [(point.value, n) for n, point in part if point.value is not None]
        kept |= {min(values)[1], max(values)[1]} if values else {first}
    return [points[n] for n in sorted(kept)]
