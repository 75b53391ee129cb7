"""Each race against a peer."""

import json
import os
import socket
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness import HEAP, HERE, WORK, Entrant, baseline, orders, ours, peer_python, race
from griffin_airflow.engine.settings import Installation

LARGE = int(os.environ.get("BENCH_ROWS", 10_000_000))
SUITE = HERE / "jobs/suite.json"
HOURS = 168
_SPARK = f"pyspark=={version('pyspark')}"


def _our_job(folder: Path, name: str) -> Entrant:
    """Beside the data, where its relative paths start."""
    for file in (name, "twenty_expectations.json"):
        (folder / file).write_text((HERE / "jobs" / file).read_text())
    return ours(folder, name)


def _peer(name: str, *requirements: str, label: str = "", arguments=(), **more) -> Entrant:
    command = [peer_python(name, *requirements), HERE / f"peers/run_{name}.py", *arguments]
    return Entrant(label or name, command, orders(LARGE), **more)


def suite(repeats: int) -> None:
    folder = orders(LARGE)
    race(f"Six measures, {LARGE:,} rows", ours(folder, SUITE), baseline(folder), repeats=repeats)


def common(repeats: int) -> None:
    deequ = _peer("deequ", "pydeequ==1.7.0", "pyspark==3.5.7", env={"SPARK_VERSION": "3.5"})
    cuallee = _peer("cuallee", "cuallee==0.15.4", _SPARK)
    us = _our_job(orders(LARGE), "common.yaml")
    race(f"Common measures, {LARGE:,} rows", us, deequ, cuallee, repeats=repeats)


def comparison(repeats: int) -> None:
    datacompy = _peer("datacompy", "datacompy[spark]==1.1.0")
    us = _our_job(orders(LARGE), "comparison.yaml")
    race(f"Two tables by key, {LARGE:,} rows", us, datacompy, repeats=repeats)


def expectations(repeats: int) -> None:
    needs = "great_expectations", "great-expectations==1.25.0", _SPARK
    file = "twenty_expectations.json"
    default = _peer(*needs, label="Great Expectations", arguments=[file])
    lean = _peer(*needs, label="the same, persist=False", arguments=[file, "--no-persist"])
    us = _our_job(orders(LARGE), "expectations.yaml")
    race(f"20 expectations, {LARGE:,} rows", us, default, lean, repeats=repeats)


def small(repeats: int) -> None:
    folder = orders(100_000)
    race("Six measures, 100,000 rows", ours(folder, SUITE), baseline(folder), repeats=repeats)


def connect(repeats: int) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    home = Installation.find().home
    settings = {
        "connect.grpc.binding.address": "127.0.0.1",
        "connect.grpc.binding.port": port,
        "driver.memory": HEAP,
        "sql.shuffle.partitions": 4,
        "ui.enabled": "false",
    }
    command = [home / "bin/spark-submit", "--master", "local[*]"]
    command += [f"--conf=spark.{key}={value}" for key, value in settings.items()]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    env = os.environ | {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen(command, cwd=WORK, env=env, **quiet)
    try:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        folder = orders(100_000)
        us = ours(folder, SUITE, env={"SPARK_REMOTE": f"sc://127.0.0.1:{port}"})
        for _ in range(8):
            us.run()
        us.seconds.clear()
        race("The same on a warm Spark Connect server", us, baseline(folder), repeats=repeats)
    finally:
        server.terminate()
        server.wait()


def backfill(repeats: int) -> None:
    """One run of the baseline is timed and multiplied. Counts are compared for that hour."""
    folder = orders(HOURS * 10_000, HOURS)
    for name, hour in {"range": "dt=#YYYYMMdd#/hour=#HH#", "hour": "dt=20260101/hour=00"}.items():
        job = json.loads(SUITE.read_text())
        for source in job["data.sources"]:
            source["connector"]["config"]["paths"] = [f"{source['name']}/{hour}"]
        (folder / f"{name}.json").write_text(json.dumps(job))
    us = ours(folder, "range.json", "--from", "2026-01-01", "--to", "2026-01-08")
    them = baseline(folder, "hour.json", times=HOURS)
    race(f"{HOURS} hourly partitions", us, them, repeats=repeats)


def scale(repeats: int) -> None:
    env = {"PYSPARK_SUBMIT_ARGS": "--driver-memory 2g pyspark-shell"}
    sizes = {rows: ours(orders(rows), SUITE, env=env) for rows in (LARGE, 10 * LARGE)}
    for rows, us in sizes.items():
        for _ in range(repeats):
            assert us.run()["copied.total"] == str(rows)
        python = f"Python {us.peak_python_bytes / 2**20:.0f} MiB"
        growth = us.median / sizes[LARGE].median
        print(f"| {rows:,} rows in a 2 GB heap | {us} | {python} | | {growth:.2f}x the time |")


def parsing(repeats: int) -> None:
    subprocess.run([sys.executable, "-m", "benchmarks.dag_parsing", str(repeats)], check=True)
