import json
from datetime import UTC, datetime

import pytest

from griffin_airflow.engine.measuring import measure
from griffin_airflow.hooks.sources import source_connections
from griffin_airflow.hooks.store import open_store
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.loading import load_job
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.documents import json_lines
from griffin_airflow.runs import run_job

TMST = 1700000000000


class Griffin:
    """Runs Griffin's files as `griffin run` does, on the shared Spark, into an hdfs sink."""

    def __init__(self, lake):
        self.lake, self.folder = lake, lake.folder

    def write(self, name, document):
        (self.folder / name).write_text(json.dumps(document))
        return self.folder / name

    def env(self, *sinks, **hdfs):
        files = {"name": "files", "type": "hdfs", "config": {"path": f"{self.folder}/out", **hdfs}}
        return self.write("env.json", {"spark": {}, "sinks": [files, *sinks]})

    def table(self, name, columns, schema=None, **more):
        """A data source over these columns."""
        self.lake.parquet(name, columns, schema)
        config = {"paths": [str(self.folder / name)]}
        return {"name": name, "connector": {"type": "file", "config": config, **more}}

    def load(self, sources, *, rules=(), measures=(), env=None, **more):
        dq = {"name": "job", "process.type": "batch", "timestamp": TMST, "data.sources": sources}
        dq |= {"measures": measures, "evaluate.rule": {"rules": rules}, "sinks": ["files"]}
        return load_job(self.write("dq.json", dq | more), env or self.env())

    def run(self, job, windows=None):
        """What `--json` prints. Spark gets the job as JSON, as it does from Airflow."""
        shipped, connections = (
            Job.model_validate_json(job.model_dump_json()),
            source_connections(job),
        )
        moment = datetime.fromtimestamp(TMST / 1000, UTC)
        with open_store(None) as store:
            batches = run_job(
                job,
                windows or job.windows(Window(moment, moment)),
                store,
                lambda windows: measure(self.lake.spark, shipped, windows, connections),
            )
            lines = [line for results in batches for line in json_lines(job, results)]
        return json.loads(json.dumps(lines))

    def rules(self, sources, *rules):
        [line] = self.run(self.load(sources, rules=rules))
        return line

    def measures(self, sources, *measures):
        defaults = {"data.source": sources[0]["name"], "out": [{"type": "metric"}]}
        named = [{"name": m["type"]} | defaults | m for m in measures]
        return self.run(self.load(sources, measures=named))

    def files(self, job="job", tmst=TMST):
        folder = self.folder / "out" / job / str(tmst)
        return {file.name: file.read_text() for file in folder.glob("[!.]*")}

    def records(self, job="job"):
        return {
            name: [json.loads(line) for line in text.splitlines()]
            for name, text in self.files(job).items()
            if name not in ("_START", "_METRICS", "_FINISH")
        }


@pytest.fixture
def griffin(lake, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(lake.folder / "home"))
    return Griffin(lake)
