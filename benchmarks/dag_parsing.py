"""Parses 200 job files into DAGs, beside 200 DAGs of two EmptyOperators each.

As in Airflow's DAG processor, each parse is a fork of a process that has Airflow and its plugins
loaded, and ends with the DAGs serialised.
"""

import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

JOBS = 200
JOB = """\
name: job{n}
schedule: {{interval: 3600, start_after: 300}}
sources:
  src: {{path: lake/{n}/src, partition: YYYYMMdd-HH}}
  tgt: {{path: lake/{n}/tgt, partition: YYYYMMdd-HH}}
measures:
  - {{name: filled, type: completeness, source: src, columns: [email, amount]}}
  - {{name: unique, type: duplication, source: src, columns: id}}
  - {{name: copied, type: accuracy, source: src, target: tgt, key: id, health: {{fail_below: 99}}}}
"""
OURS = (
    "from griffin_airflow import create_dags  # airflow DAG\nglobals().update(create_dags('jobs'))"
)
EMPTY = f"""\
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
for n in range({JOBS}):
    with DAG(f"job{{n}}", schedule="@hourly"):
        EmptyOperator(task_id="measure") >> EmptyOperator(task_id="gate")
"""


def parse(file: Path) -> tuple[float, float]:
    from airflow.dag_processing.dagbag import DagBag
    from airflow.serialization.serialized_objects import DagSerialization

    started = time.perf_counter()
    dags = DagBag(file).dags
    parsed = time.perf_counter()
    assert len([DagSerialization.to_dict(dag) for dag in dags.values()]) == JOBS
    return parsed - started, time.perf_counter() - started


def main(repeats: int) -> None:
    with TemporaryDirectory() as home:
        os.environ |= {"AIRFLOW_HOME": home, "AIRFLOW__LOGGING__LOGGING_LEVEL": "ERROR"}
        import airflow.dag_processing.dagbag
        import airflow.serialization.serialized_objects  # noqa: F401
        from airflow import plugins_manager

        plugins_manager.get_timetables_plugins()
        Path(home, "jobs").mkdir()
        for n in range(JOBS):
            Path(home, f"jobs/{n}.yaml").write_text(JOB.format(n=n))
        times = {Path(home, "ours.py"): [], Path(home, "empty.py"): []}
        for file, text in zip(times, (OURS, EMPTY), strict=True):
            file.write_text(text)
        for turn in range(repeats):
            for file in list(times)[:: -1 if turn % 2 else 1]:
                with ProcessPoolExecutor(1, get_context("fork")) as fork:
                    times[file].append(fork.submit(parse, file).result())
    for step, work in enumerate(("Parsing", "Parsing and serialising")):
        us, them = (median(pair[step] for pair in pairs) for pairs in times.values())
        row = f"{us:.2f} s | EmptyOperators | {them:.2f} s | {us / them:.2f}x their time"
        print(f"| {work} {JOBS} jobs | {row} |")


if __name__ == "__main__":
    main(int(sys.argv[1]))
