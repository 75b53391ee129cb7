"""The expected range of each point of a series.

A range depends only on the `reach` points before it. So any slice of a history that is long
enough gives the same ranges as the whole, whatever order its windows were measured in.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from griffin_airflow.metrics.anomalies import tolerances
from griffin_airflow.metrics.anomalies.forecasts import (
    DAY,
    WEEK,
    Floats,
    Forecast,
    Forecaster,
    before,
)
from griffin_airflow.metrics.anomalies.tolerances import ENOUGH_FOR_A_TAIL

FEWEST_ERRORS = 6
_FALSE_ALARM_EVERY = 3650 * DAY  # On normal noise.
_RUN = 12
_RUN_DEVIATIONS = 3.0
_CLEARLY_WORSE = 1.15
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Tuning:
    """One set for every series. The benchmark varies them."""

    memory: int = 3000
    """The most errors that a tolerance rests on."""
    recent: int = 48
    """The most points that set the current level."""
    margin: float = 1.05
    """An error must beat the largest precedent by this factor."""
    habit: int = 4
    """Bursts in this many separate stretches are a habit."""
    ceiling: float = 7
    """On normal noise, an error of more deviations than this sets no precedent."""


@dataclass(frozen=True)
class _Fit:
    forecast: Forecast
    spread: float
    count: int
    mean_miss: float


@dataclass(frozen=True)
class Detector:
    step: float
    """Seconds from one point to the next."""
    width: float = 1
    """Multiplies every tolerance."""
    tuning: Tuning = Tuning()

    @cached_property
    def _per_day(self) -> int:
        return max(1, round(DAY / self.step))

    @cached_property
    def _forecaster(self) -> Forecaster:
        return Forecaster(self.step, recent=min(max(7, self._per_day), self.tuning.recent))

    @cached_property
    def _memory(self) -> int:
        return min(max(84, round(12 * WEEK / self.step)), self.tuning.memory)

    @cached_property
    def _fit_every(self) -> int:
        return min(self._per_day, 96)

    @cached_property
    def _deviations(self) -> float:
        return tolerances.normal_quantile(1 - min(self.step, DAY) / _FALSE_ALARM_EVERY / 2)

    @property
    def reach(self) -> int:
        return self._forecaster.reach + self._memory + 2 * self._fit_every + _RUN

    def ranges(self, times: Floats, values: Floats, first: int = 0) -> Floats:
        """Two rows, low and high, for the points from `first` on. NaN while still learning.

        `times` are wall-clock seconds in order, and a window with no value is NaN.
        """
        ranges = np.full((2, len(values)), np.nan)
        with np.errstate(all="ignore"):
            forecasts = list(self._forecaster.forecasts(times, values))
            for start, end in pairwise([*self._fit_points(times), len(values)]):
                if end > first and start > FEWEST_ERRORS:
                    past = slice(max(0, start - self._memory), start)
                    ranges[:, start:end] = self._block(forecasts, values, past, slice(start, end))
            # Rounding must not set a constant series outside its own range.
            return np.asarray(ranges + np.abs(ranges) * [[-_ROUNDING], [_ROUNDING]])[:, first:]

    def _fit_points(self, times: Floats) -> list[int]:
        """Fits go by the clock, so that they fall alike in every slice of the history."""
        index = np.arange(len(times))
        ticks = np.diff(times // (self.step * self._fit_every), prepend=-np.inf) > 0
        since_tick = index - np.maximum.accumulate(np.where(ticks, index, 0))
        due = (since_tick % self._fit_every == 0) | (index <= ENOUGH_FOR_A_TAIL)
        return list(np.flatnonzero(due))

    def _block(self, forecasts: list[Forecast], values: Floats, past: slice, now: slice) -> Floats:
        known = values[past][np.isfinite(values[past])]
        # A seasonal forecast of a dense series must have been tried for longer than a night.
        needed = max(FEWEST_ERRORS, min(ENOUGH_FOR_A_TAIL, len(known) // 2) * (self._per_day > 1))
        fits, untried = _fit([f for f in forecasts if not f.relative], past, needed)
        plain = self._best_range(fits, untried, past, now)
        positive = known[known > 0]
        zeros = len(known) - len(positive)
        if not fits or zeros >= self.tuning.habit or (zeros and positive.min() < fits[0].spread):
            return plain  # Ratios cannot describe a series for which zero is ordinary.
        ratio_fits, untried = _fit([f for f in forecasts if f.relative], past, needed)
        if not ratio_fits:
            return plain
        relative = self._best_range(ratio_fits, untried, past, now)
        if self._per_day == 1:
            unit = np.exp(np.log(positive).mean())
            ratio_spread = ratio_fits[0].spread * unit
            if ratio_spread < fits[0].spread or ratio_fits[0].mean_miss * unit < fits[0].mean_miss:
                return np.where(np.isnan(relative), plain, relative)
            if ratio_spread > _CLEARLY_WORSE * fits[0].spread:
                return plain
        # Ratios would hide a dense series' bursts, but they show a fall in a quiet period.
        plain[0] = np.where(relative[0] < plain[1], np.maximum(plain[0], relative[0]), plain[0])
        return plain

    def _best_range(
        self, fits: list[_Fit], untried: list[Forecast], past: slice, now: slice
    ) -> Floats:
        """From the best forecast that a gap in the history has not silenced."""
        ranges = np.full((2, now.stop - now.start), np.nan)
        for fit in fits:
            forecast = fit.forecast
            silent = np.isnan(ranges[0])
            if not (silent & np.isfinite(forecast.lowest[now])).any():
                continue
            lowest, highest = forecast.lowest[now], forecast.highest[now]
            # A value that repeats a cycle not yet learnt gets the benefit of the doubt.
            for other in untried:
                lowest = np.where(other.lowest[now] < lowest, other.lowest[now], lowest)
                highest = np.where(other.highest[now] > highest, other.highest[now], highest)
            down, up = (self._tolerance(fit, sign, past, now) * self.width for sign in (-1, 1))
            found = np.array([lowest - down, highest + up])
            ranges[:, silent] = (np.exp(found) if forecast.relative else found)[:, silent]
        return ranges

    def _tolerance(self, fit: _Fit, sign: int, past: slice, now: slice) -> Floats:
        floor = fit.spread * tolerances.allowing_for(fit.count, self._deviations)
        if fit.count < ENOUGH_FOR_A_TAIL:
            return np.full(now.stop - now.start, floor)
        errors = sign * fit.forecast.errors[past.start : now.stop]
        count = now.start - past.start
        single = np.maximum(floor, self._precedent(errors, count))
        # A smaller error is enough when it completes a run of them on the same side.
        run_so_far = np.nan_to_num(before(errors, _RUN - 1).T.copy().min(axis=0))
        runs = np.minimum(run_so_far, errors)
        in_run = np.maximum(fit.spread * _RUN_DEVIATIONS, self._precedent(runs, count))
        return np.where(run_so_far[count:] > in_run, np.minimum(single, in_run), single)

    def _precedent(self, errors: Floats, count: int) -> Floats:
        """For each error after the first `count`, the largest before it that was no anomaly."""
        earlier = errors[:count][np.isfinite(errors[:count])]
        records = np.fmax.accumulate(errors)[count - 1 : -1]
        ceiling = tolerances.ceiling(earlier, self.tuning.habit, self.tuning.ceiling)
        return np.asarray(np.minimum(records * self.tuning.margin, ceiling))


def _fit(forecasts: list[Forecast], past: slice, needed: int) -> tuple[list[_Fit], list[Forecast]]:
    """The forecasts that have made `needed` errors, best first, and the others."""
    fits, untried = [], []
    for forecast in forecasts:
        errors = forecast.errors[past][np.isfinite(forecast.errors[past])]
        if len(errors) < needed:
            untried.append(forecast)
        else:
            miss = float(np.abs(errors).mean()) * (1 + 1 / len(errors))
            fits.append(_Fit(forecast, tolerances.spread(errors), len(errors), miss))
    return sorted(fits, key=lambda fit: fit.mean_miss), untried
