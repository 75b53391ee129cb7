"""Job files and stored results for the tests' Airflow."""

import json
from datetime import UTC, datetime

from griffin_airflow import load_job
from griffin_airflow.metrics.recording import record
from griffin_airflow.metrics.results import Figures, Measurement
from tests.lake import hour, hourly

HAS_EMAIL = {"name": "has_email", "type": "completeness", "source": "orders", "columns": ["email"]}
PASSED = {"measure": "success", "gate": "success", "publish": "success"}
STOPPED = {"measure": "success", "gate": "failed", "publish": "upstream_failed"}
NOT_MEASURED = {"measure": "failed", "gate": "upstream_failed", "publish": "upstream_failed"}


def write_job(airflow, name, source=None, **keys):
    """By default, completeness of the demo's orders."""
    root = airflow.dags.parent
    orders = hourly(str(root / ".work/lake/orders")) | (source or {})
    path = root / f"{name}.json"
    job = {"name": name, "sources": {"orders": orders}, "measures": [HAS_EMAIL]} | keys
    path.write_text(json.dumps(job))
    return str(path)


def plant(store, job_file, hours, bad=0, run=None, **fields):
    """Store results as an earlier run would have."""
    job = load_job(job_file)
    found = {"measured_at": datetime.now(UTC), "figures": Figures(total=2, bad=bad)} | fields
    names = job.measure_names
    measured = [Measurement(measure=m, window=hour(n), **found) for n in hours for m in names]
    record(job, measured, store, run)


def run(airflow, dag_id, date=None, **conf):
    """The run's id, and its tasks' states."""
    run_id = airflow.trigger(dag_id, date, **conf)
    return run_id, airflow.finish(dag_id, run_id)
