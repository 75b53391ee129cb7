"""Writes small tables, and runs jobs over them on the tests' shared Spark."""

from datetime import UTC, datetime, timedelta

import pyarrow as pa
from pyarrow import parquet

from griffin_airflow.engine.measuring import measure
from griffin_airflow.jobs.loading import job_from_document
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.health import judge

MIDNIGHT = datetime(2026, 1, 1, tzinfo=UTC)


def hour(n):
    return Window(MIDNIGHT + timedelta(hours=n), MIDNIGHT + timedelta(hours=n + 1))


def hourly(path, **more):
    return {"path": path, "partition": "YYYYMMdd-HH", **more}


class Lake:
    def __init__(self, spark, folder):
        self.spark, self.folder = spark, folder

    def parquet(self, path, rows, schema=None, file="part-0.parquet"):
        """`rows` is a list of dicts, or a dict of columns."""
        build = pa.Table.from_pydict if isinstance(rows, dict) else pa.Table.from_pylist
        (self.folder / path).mkdir(parents=True, exist_ok=True)
        parquet.write_table(build(rows, schema=schema), self.folder / path / file)

    def partition(self, path, n, rows, schema=None):
        self.parquet(f"{path}/dt=20260101/hour={n:02}", rows, schema)

    def text(self, path, content):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def job(self, sources, measures, **more):
        """A source may be just its path. A measure's name and source default to the obvious."""
        sources = {n: {"path": s} if isinstance(s, str) else s for n, s in sources.items()}
        measures = [{"name": m["type"], "source": next(iter(sources))} | m for m in measures]
        document = {"name": "job", "sources": sources, "measures": measures, **more}
        return job_from_document(document, "job.yaml", self.folder)

    def results(self, job, windows, connections=None):
        batches = measure(self.spark, job, windows, connections)
        return [judge(job, measurement) for batch in batches for measurement in batch]

    def run(self, sources, *measures, at=0, connections=None, **more):
        """One window's results, by measure."""
        results = self.results(self.job(sources, measures, **more), [hour(at)], connections)
        return {result.measure: result for result in results}

    def one(self, source, measure, **more):
        [result] = self.run({"src": source}, measure, **more).values()
        return result

    def backfill(self, sources, *measures, hours, connections=None, **more):
        """Each hour's results, by measure."""
        windows = [hour(n) for n in hours]
        results = self.results(self.job(sources, measures, **more), windows, connections)
        return [{r.measure: r for r in results if r.window == window} for window in windows]
