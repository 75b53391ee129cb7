"""Forecasts of each point of a series from the points before it. NaN means "none"."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float64]
DAY = 86_400.0
WEEK = 7 * DAY
_FURTHEST_LAG = 6100  # Points: three weeks of five-minute windows.


@dataclass(frozen=True)
class Forecast:
    relative: bool
    """Made from logarithms, so that errors are ratios and not differences."""
    errors: Floats
    lowest: Floats
    highest: Floats
    """Apart only while a cycle has been seen too few times to outvote one odd value."""


@dataclass(frozen=True)
class Forecaster:
    step: float
    """Seconds from one point to the next."""
    recent: int
    """How many points set the current level."""

    @property
    def cycles(self) -> list[list[float]]:
        """For each cycle, how many seconds ago its earlier rounds were."""
        rounds = [(max(DAY, self.step), 5), *([(WEEK, 5)] if self.step <= DAY else [])]
        lags = [[period * n for n in range(1, count + 1)] for period, count in rounds]
        return [near for cycle in lags if (near := [s for s in cycle if s <= self._horizon])]

    @property
    def _horizon(self) -> float:
        return _FURTHEST_LAG * self.step

    @property
    def reach(self) -> int:
        """No forecast depends on a point further back than this."""
        longest = max((cycle[-1] for cycle in self.cycles), default=0)
        return round(longest / self.step) + 2 + self.recent

    def forecasts(self, times: Floats, values: Floats) -> Iterator[Forecast]:
        cycles = [[self._earlier(times, lag) for lag in cycle] for cycle in self.cycles]
        for relative in (False, True):
            series = np.log(np.where(values > 0, values, np.nan)) if relative else values
            level = self._level(series)
            yield Forecast(relative, series - level, level, level)
            for cycle in cycles:
                yield self._seasonal(series, level, cycle, relative)

    def _level(self, series: Floats) -> Floats:
        return _median(before(series, self.recent))

    def _earlier(self, times: Floats, lag: float) -> NDArray[np.intp]:
        """The point that lies `lag` before each, or -1. Going by time keeps gaps harmless."""
        here = np.arange(len(times))
        there = np.searchsorted(times, times - lag - self.step / 2)
        found = np.abs(times[there] - (times - lag)) <= self.step / 2
        near = (there < here) & (here - there <= self.reach - self.recent)
        return np.where(found & near, there, -1)

    def _seasonal(
        self, series: Floats, level: Floats, cycle: list[NDArray[np.intp]], relative: bool
    ) -> Forecast:
        """Each earlier round votes for its own value, moved by how the level has moved since."""
        votes = np.empty((len(series), len(cycle)))
        for column, there in enumerate(cycle):
            then = np.where(there >= 0, series[there], np.nan)
            votes[:, column] = then + np.nan_to_num(self._level(series - then))
        middle, count = _median(votes), np.isfinite(votes).sum(axis=1)
        rival = np.where(count == 1, level, middle)
        lowest = np.where(count < 3, np.fmin(np.fmin.reduce(votes, axis=1), rival), middle)
        highest = np.where(count < 3, np.fmax(np.fmax.reduce(votes, axis=1), rival), middle)
        return Forecast(relative, series - middle, lowest, highest)


def before(series: Floats, count: int) -> Floats:
    """A row for each point, holding the `count` values before it."""
    return sliding_window_view(np.concatenate([np.full(count, np.nan), series[:-1]]), count)


def _median(table: Floats) -> Floats:
    """Of each row, ignoring NaN. Many times quicker than `np.nanmedian`, which also warns."""
    ordered, count = np.sort(table, axis=1), np.isfinite(table).sum(axis=1)
    rows = np.arange(len(table))
    return np.asarray((ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2)
