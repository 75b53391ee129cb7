"""How far a point may stray from its forecast, judging by the forecast's past errors."""

from statistics import NormalDist

import numpy as np

from griffin_airflow.metrics.anomalies.forecasts import Floats

normal_quantile = NormalDist().inv_cdf
ENOUGH_FOR_A_TAIL = 128
_STRETCHES = 64
_COMMON = 20


def spread(errors: Floats) -> float:
    """The standard deviation of the errors, leaving out those of past anomalies."""
    sizes = np.sort(np.abs(errors))
    last = len(sizes) - 1
    rough = sizes[int(0.8 * last)] / 1.28 or sizes[int(0.9 * last)]
    return float(np.sqrt(np.mean(sizes[sizes <= 3.5 * rough] ** 2)))


def allowing_for(count: int, deviations: float) -> float:
    """More deviations for a spread that rests on few errors, as Student's t asks."""
    return deviations * (1 + (deviations**2 + 1) / (4 * count))


def ceiling(errors: Floats, habit: int, deviations: float) -> float:
    """The largest error that can count as a precedent. Anything larger was an anomaly.

    The past is cut into stretches, each known by its worst error, so that one incident counts
    once. If the worst `habit` stretches stand further above the common ones than normal noise
    would, bursts are this series' habit and the ceiling rises steeply.
    """
    length = len(errors) // _STRETCHES
    worst = np.sort(errors[-length * _STRETCHES :].reshape(_STRETCHES, length).max(axis=1))
    rare, common = (
        float(worst[-rank]) / normal_quantile((1 - rank / (_STRETCHES + 1)) ** (1 / length))
        for rank in (habit, _COMMON)
    )
    if rare <= 0:
        return 0
    return deviations * rare * max(1, rare / max(common, rare / 1000)) ** 4
