"""Times whole commands against each other, and checks that they agree."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, TemporaryFile

import psutil

HERE = Path(__file__).parent
WORK = HERE.parent / ".work"
HEAP = "6g"  # The baseline's own.
Counts = dict[str, object]


def printed_counts(output: str) -> Counts:
    """From JSON lines: ours in Griffin's form, or a peer's `{measure_name, count: n, ...}`."""
    counts: Counts = {}
    for document in (json.loads(line) for line in output.splitlines() if line.startswith("{")):
        name = document.pop("measure_name")
        if "metrics" in document:
            assert document["status"] != "error", document
            listed = [metric for metric in document["metrics"] if "metric_name" in metric]
            columns = [c for m in document["metrics"] if m not in listed for c in m.values()]
            document = {m["metric_name"]: m["metric_value"] for m in listed} | document.get(
                "causes", {}
            )
            document |= {"total": columns[0]["total"]} if columns else {}
        for key, value in document.items():
            counts.setdefault(f"{name}.{key}", str(value).lower())
    return counts


@dataclass
class Entrant:
    name: str
    command: Sequence[object]
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    times: int = 1
    """How many runs of the command make up the work; one is timed and multiplied."""
    read: Callable[[str], Counts] = printed_counts
    finished: Sequence[int] = (0,)
    """Its exit statuses when it has done all of the work."""
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    peak_python_bytes: int = 0

    def run(self) -> Counts:
        with TemporaryDirectory() as home, TemporaryFile("w+") as out, TemporaryFile("w+") as log:
            env = {
                "AIRFLOW_HOME": home,
                "GX_ANALYTICS_ENABLED": "false",
                "PYSPARK_SUBMIT_ARGS": f"--driver-memory {HEAP} pyspark-shell",
                "SPARK_LOCAL_IP": "127.0.0.1",
                "PATH": f"{Path(str(self.command[0])).parent}:{os.environ['PATH']}",
            }
            started = time.perf_counter()
            process = subprocess.Popen(
                list(map(str, self.command)),
                cwd=self.folder,
                env=os.environ | env | dict(self.env),
                stdout=out,
                stderr=log,
            )
            started_by_it = self._watch(process)
            self.seconds.append((time.perf_counter() - started) * self.times)
            psutil.wait_procs(started_by_it, timeout=120)  # A JVM may outlive its Python.
            out.seek(0), log.seek(0)
            if process.returncode not in self.finished or not (counts := self.read(out.read())):
                sys.exit(f"{self.name} did not finish:\n{log.read()[-3000:]}")
            return counts

    def _watch(self, process: subprocess.Popen) -> list[psutil.Process]:
        seen: set[psutil.Process] = set()
        watched = psutil.Process(process.pid)
        while True:
            with suppress(psutil.Error):
                seen |= set(children := watched.children(recursive=True))
                own = watched.memory_info().rss
                self.peak_python_bytes = max(self.peak_python_bytes, own)
                total = own + sum(child.memory_info().rss for child in children)
                self.peak_bytes = max(self.peak_bytes, total)
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
                return list(seen)

    @property
    def median(self) -> float:
        return median(self.seconds)

    def __str__(self) -> str:
        return f"{self.median:.1f} s, {self.peak_bytes / 2**30:.1f} GiB"


def ours(folder: Path, job: object, *arguments: str, **more) -> Entrant:
    griffin = Path(sys.executable).with_name("griffin")
    command = [griffin, "run", job, "--json", *arguments]
    return Entrant("griffin", command, folder, finished=(0, 1), **more)


def race(work: str, us: Entrant, *peers: Entrant, repeats: int) -> None:
    """Print a line for each peer. Every count that a peer prints must equal ours."""
    entrants = [us, *peers]
    for turn in range(repeats):
        counts = {e.name: e.run() for e in (entrants[::-1] if turn % 2 else entrants)}
        for peer in peers:
            mine = {key: counts[us.name].get(key) for key in counts[peer.name]}
            assert mine == counts[peer.name], f"{work}: {mine} against {counts[peer.name]}"
    for peer in peers:
        print(
            f"| {work} | {us} | {peer.name} | {peer} | {peer.median / us.median:.2f}x |", flush=True
        )


def peer_python(name: str, *requirements: str) -> Path:
    """The Python of a peer's own environment, which is made on first use."""
    home, uv = WORK / "peers" / name, [sys.executable, "-m", "uv", "--quiet"]
    python, stamp = home / "bin/python", home / "requirements.txt"
    if not stamp.exists() or stamp.read_text() != "\n".join(requirements):
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, home], check=True)
        install = [*uv, "pip", "install", "--compile-bytecode", "--python", python]
        subprocess.run([*install, *requirements], check=True)
        stamp.write_text("\n".join(requirements))
    return python


def generated(name: str, script: str, *arguments: object) -> Path:
    """A folder of data, made on first use by a script that takes it as its second argument."""
    folder = WORK / "bench" / name
    if not folder.exists():
        with TemporaryDirectory(dir=WORK) as scratch:
            draft = Path(scratch, name)
            command = [sys.executable, HERE / script, arguments[0], draft, *arguments[1:]]
            path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
            env = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PATH": path}
            subprocess.run(list(map(str, command)), env=env, check=True, capture_output=True)
            folder.parent.mkdir(exist_ok=True)
            draft.rename(folder)
    return folder


def orders(rows: int, hours: int | None = None) -> Path:
    by_hour = ["--hours", hours] if hours else []
    return generated(f"orders-{rows}-{hours or 'whole'}", "make_orders.py", rows, *by_hour)


def baseline(folder: Path, job: object = HERE / "jobs/suite.json", **more) -> Entrant:
    return Entrant("baseline", [sys.executable, HERE / "peers/baseline.py", job], folder, **more)
