"""The six-measure suite on shapes that nothing was tuned to."""

import json
import sys
from tempfile import TemporaryDirectory

from benchmarks.harness import HERE, Entrant, baseline, generated, orders, ours, race
from griffin_airflow.jobs.loading import load_job

ROWS = 1_000_000
SUITE = HERE / "jobs/suite.json"


def _by_its_method(folder, *arguments) -> Entrant:
    command = [sys.executable, HERE / "peers/baseline_method.py", *arguments]
    return Entrant("baseline's method", command, folder)


def run(repeats: int, only: list[str]) -> None:
    for shape, (work, make) in _SHAPES.items():
        if shape in only or not only:
            with TemporaryDirectory() as scratch:
                race(work, *make(shape, scratch), repeats=repeats)


def _reshaped(shape, scratch, rows=ROWS):
    folder = generated(shape, "make_shape.py", shape, orders(rows))
    return ours(folder, SUITE), baseline(folder)


def _written(folder, name, job):
    (folder / name).write_text(json.dumps(job))
    return name


def _csv(shape, scratch):
    folder, job = (
        generated(shape, "make_shape.py", shape, orders(ROWS)),
        json.loads(SUITE.read_text()),
    )
    for source in job["data.sources"]:
        options = {"header": "true", "inferSchema": "true"}
        source["connector"]["config"] |= {"format": "csv", "options": options}
    return ours(folder, _written(folder, "csv.json", job)), _by_its_method(folder, "csv.json")


def _many_measures(shape, scratch):
    folder, job = orders(ROWS), json.loads(SUITE.read_text())
    conditions = (f"amount > {n} or quantity = {n % 9}" for n in range(194))
    job["measures"] += [
        job["measures"][0] | {"name": f"rule{n}", "config": {"expr": condition}}
        for n, condition in enumerate(conditions)
    ]
    return ours(folder, _written(folder, "many.json", job)), baseline(folder, "many.json")


def _records(shape, scratch):
    folder = orders(ROWS)
    job = load_job(SUITE).model_dump(mode="json", exclude_unset=True)
    for name, source in job["sources"].items():
        source["path"] = name
    for measure in job["measures"]:
        measure |= {} if measure["type"] == "profiling" else {"records": {"path": scratch}}
    return ours(folder, _written(folder, "records.json", job)), _by_its_method(
        folder, SUITE, scratch
    )


_SHAPES = {
    "wide": ("300 columns, 100 thousand rows", lambda *given: _reshaped(*given, rows=100_000)),
    "long-keys": ("Keys of 192 characters", _reshaped),
    "skew": ("One key holding half the rows", _reshaped),
    "tiny-reference": ("A reference table of 100 rows", _reshaped),
    "small-files": ("10,000 files", _reshaped),
    "csv": ("CSV", _csv),
    "many-measures": ("200 measures", _many_measures),
    "records": ("Record outputs on", _records),
}
