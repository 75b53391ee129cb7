"""The measuring task and the gate in a real Airflow, beside `griffin run` on the same job."""

import json
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import quote

from benchmarks.harness import orders, ours
from benchmarks.races import LARGE, SUITE
from demo.server import Airflow

DAGS = "from griffin_airflow import create_dags  # airflow\nglobals().update(create_dags('.'))"


def run(repeats: int) -> None:
    with TemporaryDirectory() as home:
        dags, sizes = Path(home, "dags"), (100_000, LARGE)
        dags.mkdir()
        (dags / "dags.py").write_text(DAGS)
        for rows in sizes:
            job = json.loads(SUITE.read_text()) | {"name": f"rows{rows}"}
            for source in job["data.sources"]:
                source["connector"]["config"]["paths"] = [str(orders(rows) / source["name"])]
            (dags / f"rows{rows}.json").write_text(json.dumps(job))
        with Airflow(Path(home), dags) as airflow:
            for rows in sizes:
                command, runs = ours(orders(rows), SUITE), []
                for _ in range(repeats):
                    runs.append(_task_seconds(airflow, f"rows{rows}"))
                    command.run()
                task, gate = (median(run[name] for run in runs) for name in ("measure", "gate"))
                work, us = f"In Airflow, {rows:,} rows", f"task {task:.1f} s, gate {gate:.1f} s"
                ratio = f"{task / command.median:.2f}x its time"
                print(f"| {work} | {us} | griffin run | {command} | {ratio} |", flush=True)


def _task_seconds(airflow: Airflow, dag_id: str) -> dict[str, float]:
    run_id = airflow.trigger(dag_id)
    assert airflow.finish(dag_id, run_id)["measure"] == "success"
    tasks = airflow.api(f"dags/{dag_id}/dagRuns/{quote(run_id)}/taskInstances")["task_instances"]
    return {task["task_id"]: task["duration"] for task in tasks}
