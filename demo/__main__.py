"""`python -m demo` runs four hours of orders through Airflow; `python -m demo up` leaves it on."""

import os
import shutil
import signal
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from demo import lake
from demo.server import Airflow

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / ".work"
JOB = ROOT / "example_configs" / "orders.yaml"
HOURS = [lake.FIRST_HOUR + timedelta(hours=n) for n in range(4)]
THIS_HOUR = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
HISTORY = timedelta(days=4)
SHOWN = ("orders", "orders_volume", "orders_completeness", "orders_profiling")


def fresh_airflow(name: str, port: int = 0) -> Airflow:
    print("Generating the lake in .work/lake and starting Airflow...", flush=True)
    # The hours around now, for the runs that a schedule makes.
    for table in ("orders", "warehouse"):
        shutil.rmtree(WORK / "lake" / table, ignore_errors=True)
    lake.build(WORK / "lake", THIS_HOUR - HISTORY, hours=144, lively=True)
    lake.build(WORK / "lake")
    try:
        airflow = Airflow(WORK / name, ROOT / "dags", port=port)
    except OSError as error:
        sys.exit(f"Port {port}: {error.strerror}. Choose another with `make up PORT=8081`.")
    shutil.rmtree(airflow.home, ignore_errors=True)
    return airflow


def start_runs(airflow: Airflow) -> list[str]:
    return [airflow.trigger("orders", hour.isoformat()) for hour in HOURS]


def demo() -> int:
    with fresh_airflow("demo") as airflow:
        print("Running the DAG `orders`, made from example_configs/orders.yaml:\n", flush=True)
        print(f"{'hour':18}{'measure':10}{'gate':10}publish")
        published = []
        for hour, run_id in zip(HOURS, start_runs(airflow), strict=True):
            states = airflow.finish("orders", run_id)
            row = f"{states['measure']:10}{states['gate']:10}{states['publish']}"
            print(f"{hour:%Y-%m-%d %H:%M}  {row}", flush=True)
            published.append((states["measure"], states["publish"]))
    span = ["--from", HOURS[0].isoformat(), "--to", (HOURS[-1] + timedelta(hours=1)).isoformat()]
    print("\n" + airflow.cli("metrics", str(JOB), *span, program="griffin"))
    stopped = ("success", "upstream_failed")
    if published != [stopped if h == lake.DAMAGED_HOUR else ("success",) * 2 for h in HOURS]:
        print(f"That is not what should happen; the logs are in {airflow.home}.")
        return 1
    print("The good hours were published, and the gate stopped the damaged one.")
    return 0


def measure_history(airflow: Airflow) -> None:
    """One range run of each of a few jobs, whose schedules then take over."""
    print(f"Measuring the last {HISTORY.days} days of {', '.join(SHOWN)}...", flush=True)
    span = {"start": (THIS_HOUR - HISTORY).isoformat(), "end": THIS_HOUR.isoformat()}
    runs = {dag_id: airflow.trigger(dag_id, None, **span) for dag_id in SHOWN}
    for dag_id, run_id in runs.items():
        airflow.finish(dag_id, run_id)


def up() -> int:
    with fresh_airflow("up", int(os.environ.get("PORT") or 8080)) as airflow:
        measure_history(airflow)
        print(f"\nThe dashboard is at {airflow.url}/plugin/griffin")
        print(f"Log in as admin, with the password {airflow.passwords['admin']}")
        print("Switch on any other DAG to add its measures. Ctrl-C stops it all.", flush=True)
        with suppress(KeyboardInterrupt):
            airflow.wait_for("Ctrl-C", lambda: False, seconds=float("inf"))
    return 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(up() if sys.argv[1:] == ["up"] else demo())
