"""Times each screen of the dashboard, in a real Airflow, over 10,000 and a million results.

The stores are filled once, and kept in .work/bench/dashboard. `--fill` stops after that.
"""

import json
import logging
import os
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from demo.server import Airflow
from griffin_airflow.hooks.store import open_store
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.results import Figures, Result, Status, Verdict
from tests.servers import hand_over, server_folder
from tests.servers.opensearch import install, opensearch

WORK = Path(__file__).resolve().parents[1] / ".work" / "bench" / "dashboard"
SIZES, JOBS, MEASURES, REPEATS = (10_000, 1_000_000), 50, 10, 5
END, HOUR = datetime(2026, 1, 1, tzinfo=UTC), timedelta(hours=1)
ONE = "job=job7&measure=measure3"
SCREENS = {
    "Health": "",
    "A job's grid": "job?job=job7",
    "DQ Metrics": "metrics",
    "One chart, all of its history": f"chart?{ONE}&span=all",
    "Side panel": f"panel?{ONE}",
    "Data assets": "assets",
    "Measures": "measures",
    "Jobs": "jobs",
}


def results(job: int, windows: int) -> Iterator[Result]:
    for n in range(windows):
        window = Window(END - (n + 1) * HOUR, END - n * HOUR)
        for measure in range(MEASURES):
            bad = 40 if (n + 7 * job + measure) % 97 == 0 else 0
            yield Result(
                job=f"job{job}",
                measure=f"measure{measure}",
                organization=f"organization{job % 5}",
                type="accuracy",
                window=window,
                measured_at=window.end,
                figures=Figures(metrics={"total": 1000 + n, "miss": bad}, total=1000 + n, bad=bad),
                verdict=Verdict(status=Status.UNHEALTHY if bad else Status.HEALTHY),
            )


def fill(connection: dict[str, object], size: int) -> None:
    logging.disable(logging.INFO)
    os.environ["AIRFLOW_CONN_FILLED"] = json.dumps(connection)
    with open_store("filled") as store:
        done = {result.job for result in store.latest()}
        for job in range(JOBS):
            if f"job{job}" not in done:
                store.write(list(results(job, size // JOBS // MEASURES)))


@contextmanager
def kept_opensearch() -> Iterator[str]:
    """Its data is copied in and out, as the server's user may be unable to reach the checkout."""
    kept = WORK / "opensearch"
    with server_folder("bench") as folder:
        shutil.copytree(install() / "config", folder / "config")
        with (folder / "config" / "opensearch.yml").open("a") as settings:
            settings.write(f"\npath.data: {folder}/data\n")
        if kept.exists():
            shutil.copytree(kept, folder / "data")
        hand_over(folder)
        os.environ["OPENSEARCH_PATH_CONF"] = str(folder / "config")
        with opensearch() as server:
            yield server.url
        if not kept.exists():
            shutil.copytree(folder / "data", kept)


def seconds(airflow: Airflow, path: str) -> float:
    times = []
    for _ in range(2 + REPEATS):
        started = time.perf_counter()
        answer = airflow.request("GET", f"/griffin/{path}")
        times.append(time.perf_counter() - started)
        assert answer.ok and 'role="alert"' not in answer.text, answer.text[:2000]
    return statistics.median(times[2:])


def race(stores: dict[str, list[dict[str, object]]]) -> None:
    shutil.rmtree(WORK / "home", ignore_errors=True)
    env = {"AIRFLOW__GRIFFIN__STORE_CONN_ID": "results"}
    with Airflow(WORK / "home", WORK / "dags", env=env, web_only=True) as airflow:
        print("| Screen | Store | 10,000 results | 1,000,000 | Ratio |\n|---|---|---|---|---|")
        for kind, connections in stores.items():
            times = []
            for connection in connections:
                airflow.request("DELETE", "/api/v2/connections/results")
                extra = json.dumps(connection.get("extra", {}))
                airflow.api(
                    "connections", connection | {"connection_id": "results", "extra": extra}
                )
                times.append([seconds(airflow, path) for path in SCREENS.values()])
            for screen, few, many in zip(SCREENS, *times, strict=True):
                print(f"| {screen} | {kind} | {few:.3f} s | {many:.3f} s | {many / few:.1f} |")


def main() -> None:
    os.environ["AIRFLOW_HOME"] = str(WORK / "home")
    WORK.mkdir(parents=True, exist_ok=True)
    with kept_opensearch() as url:
        stores: dict[str, list[dict[str, object]]] = {
            "SQLite": [{"conn_type": "sqlite", "host": f"{WORK}/{n}.db"} for n in SIZES],
            "OpenSearch": [
                {"conn_type": "elasticsearch", "host": url, "extra": {"index": f"results{n}"}}
                for n in SIZES
            ],
        }
        for connections in stores.values():
            for connection, size in zip(connections, SIZES, strict=True):
                fill(connection, size)
        if "--fill" not in sys.argv:
            race(stores)


if __name__ == "__main__":
    main()
