"""Starts a Kafka broker, and shows a late match raising the score."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from tests.servers.kafka import kafka

EXAMPLE = Path(__file__).resolve().parents[1] / "example_configs" / "streaming" / "topics.yaml"
FRUIT = [
    {"id": n, "name": name, "color": color, "time": "06:00"}
    for n, (name, color) in enumerate(
        [("Apple", "red"), ("Banana", "yellow"), ("Lime", "green"), ("Plum", "purple")]
    )
]


def show_until(process: "subprocess.Popen[str]", accurate: int) -> None:
    for document in map(json.loads, process.stdout or ()):
        counts = {m["metric_name"]: int(m["metric_value"]) for m in document["metrics"]}
        print(
            f"  {document['window']['start']}: {counts['accurate']} of {counts['total']} match "
            f"({counts['accurate'] / counts['total']:.0%}), {document['status']}"
            + ", provisional"
            * bool(document.get("provisional"))
        )
        if counts["accurate"] == accurate:
            return
    sys.exit("`griffin run` ended early")


def main() -> None:
    sys.stdout.reconfigure(line_buffering=True)
    print("Starting Kafka and Spark. The first time, their jars are fetched.")
    with kafka() as broker, TemporaryDirectory() as home:
        source, target = broker.topic("source"), broker.topic("target")
        job, job_file = yaml.safe_load(EXAMPLE.read_text()), Path(home, "job.json")
        job |= {"stream": {"window": 5, "every": 2, "delay": 2}, "measures": job["measures"][:1]}
        for name, topic in (("src", source), ("tgt", target)):
            job["sources"][name]["kafka"] = {"topics": topic, "servers": broker.servers}
        job_file.write_text(json.dumps(job))

        print("Four messages go to the source topic, and two of them to the target.")
        now = time.time()
        broker.send(source, ((now, fruit) for fruit in FRUIT))
        broker.send(target, ((now, fruit) for fruit in FRUIT[:2]))
        command = [Path(sys.executable).with_name("griffin"), "run", job_file, "--json"]
        env = os.environ | {"AIRFLOW_HOME": home}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
            try:
                show_until(process, 2)
                for accurate, fruit in enumerate(FRUIT[2:], 3):
                    print(f"The {fruit['name'].lower()} reaches the target late.")
                    broker.send(target, [(time.time(), fruit)])
                    show_until(process, accurate)
            finally:
                process.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
