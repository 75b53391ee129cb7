from datetime import UTC, datetime, timedelta

from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.results import Figures, Result, Status, Verdict

START = datetime(2025, 1, 6, tzinfo=UTC)


def hour(number):
    return Window(START + timedelta(hours=number), START + timedelta(hours=number + 1))


def result(number=0, measure="m", job="orders", metrics=None, **fields):
    defaults = {
        "window": hour(number),
        "measured_at": START,
        "type": "volume",
        "figures": Figures(metrics=metrics or {"total": number}),
        "verdict": Verdict(status=Status.HEALTHY),
    }
    return Result(job=job, measure=measure, **defaults | fields)
