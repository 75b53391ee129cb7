"""Griffin's streaming files, on a real broker."""

import json
import re
from pathlib import Path

import pytest

from griffin_airflow.jobs.griffin.converting import convert
from griffin_airflow.jobs.loading import load_job
from griffin_airflow.metrics.gate import decide
from tests.lake import MIDNIGHT
from tests.shared_data import SHARED, needs_shared
from tests.streaming.streams import second_of

EXAMPLES = Path(__file__).resolve().parents[2] / "example_configs" / "streaming"


def adopt(streams, dq, env, source, target):
    """Only hosts, topics and paths change."""
    dq = re.sub(r"[\w.]+:9092", streams.broker.servers, dq)
    for old, new in ((source, streams.source), (target, streams.target)):
        dq = dq.replace(f'"topics": "{old}"', f'"topics": "{new}"')
    env = re.sub(r"hdfs:///griffin|\.work/streaming", str(streams.folder), env)
    streams.document, streams.env = json.loads(dq), streams.folder / "env.json"
    streams.env.write_text(re.sub(r"(es|zk):\d+", "127.0.0.1:1", env))


def written(streams, seconds, name):
    stamp = round(MIDNIGHT.timestamp() + seconds) * 1000
    file = streams.folder / "persist" / streams.job.name / str(stamp) / name
    return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []


@pytest.mark.slow
def test_the_run_observed_in_griffin(streams):
    texts = ((EXAMPLES / name).read_text() for name in ("dq.json", "env.json"))
    adopt(streams, *texts, "ordered", "shipped")

    def batch(seconds, source="", target=""):
        streams.send(seconds + 5, source, target)
        return {second_of(r): (r.figures.total, r.figures.bad) for r in streams.round(seconds + 10)}

    assert batch(0, "abcd", "a") == {0: (4, 3)}
    assert sorted(row["id"] for row in written(streams, 0, "missRecords")) == ["b", "c", "d"]
    assert batch(10) == {}
    assert batch(20, "ef", "b") == {20: (2, 2), 0: (4, 2)}
    assert batch(30, "", "ef") == {20: (2, 0)}
    [first] = streams.store.history("shipped", start=MIDNIGHT, limit=1, oldest=True)
    assert decide(streams.job, [first.window], [first], accept_provisional=True).pending
    assert batch(80, "", "c") == {}

    [first] = streams.store.history("shipped", start=MIDNIGHT, limit=1, oldest=True)
    assert decide(streams.job, [first.window], [first]).failures
    assert sorted(row["id"] for row in written(streams, 0, "missRecords")) == ["c", "d"]
    assert written(streams, 20, "missRecords") == []
    [document] = written(streams, 0, "_METRICS")
    assert document["value"] == {"total": 4, "miss": 2, "matched": 2, "matchedFraction": 0.5}


@needs_shared
@pytest.mark.slow
def test_griffins_own_use_case(streams):
    page = (SHARED / "source-docs" / "griffin-streaming.txt").read_text()
    env = page.partition("file: env.json")[2].partition("Define griffin")[0]
    dq = page.partition("file: dq.json")[2].partition("Measure data quality")[0]
    adopt(streams, dq, env, "source", "target")
    apple = {"id": 1, "name": "Apple", "color": "red", "time": "2018-09-12_06:00:00"}
    banana = {"id": 2, "name": "Banana", "color": "yellow", "time": "2018-09-12_06:01:00"}

    streams.send(1, [apple])  # `largest` starts after this.
    assert streams.round(2) == []
    streams.send(5, [apple, banana], [banana | {"color": "green"}])
    streams.send(290, [], [apple])
    streams.round(300)
    [document] = written(streams, 0, "_METRICS")
    assert [document["value"][f"{n}_count"] for n in ("total", "miss", "matched")] == [2, 1, 1]
    assert written(streams, 0, "missRecords") == [banana | {"__tmst": document["tmst"]}]


def test_a_converted_job_is_the_same_job(tmp_path):
    files = EXAMPLES / "dq.json", EXAMPLES / "env.json"
    (tmp_path / "job.yaml").write_text(convert(*files, None)[0])
    job = load_job(tmp_path / "job.yaml")
    assert job.model_dump(exclude={"file"}) == load_job(*files).model_dump(exclude={"file"})
    assert (job.topics["src"].start, job.topics["src"].config) == ("earliest", {})
