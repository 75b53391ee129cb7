"""A real Airflow, on a copy of the example DAGs and jobs with a lake of their own."""

import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from demo import lake
from demo.server import Airflow

ROOT = Path(__file__).resolve().parents[2]


def copy_examples(folder):
    """Gives the new DAGs folder."""
    for name in ("dags", "example_configs"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    lake.build(folder / ".work" / "lake")
    return folder / "dags"


class InspectedAirflow(Airflow):
    def _task(self, dag_id, run_id, task_id):
        return f"dags/{dag_id}/dagRuns/{quote(run_id)}/taskInstances/{task_id}"

    def task(self, *names):
        return self.api(self._task(*names))

    def xcom(self, *names, key="return_value"):
        return self.api(f"{self._task(*names)}/xcomEntries/{key}")["value"]

    def log(self, dag_id, run_id, task_id, attempt="*"):
        folder = self.home / "logs" / f"dag_id={dag_id}" / f"run_id={run_id}" / f"task_id={task_id}"
        return "".join(path.read_text() for path in sorted(folder.glob(f"attempt={attempt}.log*")))

    def reaches(self, state, dag_id, run_id, task_id):
        self.wait_for(
            f"{dag_id}.{task_id} to be {state}",
            lambda: self.states(dag_id, run_id).get(task_id) == state,
        )

    def connect(self, conn_id, conn_type, **fields):
        self.api("connections", {"connection_id": conn_id, "conn_type": conn_type, **fields})


@contextmanager
def airflow(prepare=lambda dags: None, *, env=None, **options):
    """`prepare` may add to the DAGs folder first. The users are `admin` and `viewer`."""
    with tempfile.TemporaryDirectory(prefix="griffin-airflow-") as name:
        dags = copy_examples(Path(name))
        prepare(dags)
        env = {"AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "600", **(env or {})}
        with InspectedAirflow(Path(name, "home"), dags, env=env, **options) as server:
            yield server
