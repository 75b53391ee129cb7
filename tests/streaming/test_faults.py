"""Nothing is lost quietly, and each failure names its cause."""

import json
import shutil

import pytest

from griffin_airflow.errors import InputError, MeasureError, StoreError
from griffin_airflow.hooks.stream_lock import own_checkpoint
from griffin_airflow.metrics.results import Status
from tests.servers import free_port
from tests.servers.kafka import PASSWORD, USER
from tests.streaming.streams import COPIED

pytestmark = pytest.mark.slow


def test_a_failed_push_loses_nothing(streams):
    def refuse(update):
        raise StoreError("the store is down")

    streams.send(1, "abc", "a")
    with pytest.raises(StoreError, match="the store is down"):
        streams.round(10, refuse)
    streams.send(25, "", "b")
    streams.round(100)
    assert streams.counts() == {0: (3, 1)}

    # As if it were killed between its own commit and Spark's.
    for commit in (streams.folder / "checkpoint/job/spark/commits").glob("*1*"):
        commit.unlink()
    assert streams.round(110) == []


def test_a_window_that_could_not_be_measured_waits_for_the_corrected_job(streams):
    streams.document["measures"] = [COPIED | {"match": ["idd"]}]
    streams.send(1, "ab", "a")
    [failed] = streams.round(100)
    assert (failed.status, failed.provisional) == (Status.ERROR, True)
    assert "no column 'idd'; did you mean 'id'?" in failed.message
    streams.document["measures"] = [COPIED]
    streams.round(200)
    assert streams.counts() == {0: (2, 1)}


def test_deleted_offsets_are_an_error(streams):
    streams.round(0)
    streams.send(1, "abc")
    streams.broker.delete_before(streams.source, 2)
    for _ in range(2):
        with pytest.raises(MeasureError, match=f"deleted messages of {streams.source} that"):
            streams.round(10)
    assert streams.counts() == {}


def test_offsets_are_not_applied_to_another_topic_of_the_same_name(streams):
    streams.send(1, "a")
    streams.round(0)
    assert (streams.folder / "checkpoint/job").stat().st_mode & 0o777 == 0o700
    streams.broker.make_anew(streams.source)
    with pytest.raises(InputError, match=f"the topic '{streams.source}' was made anew"):
        streams.round(10)


def test_a_missing_topic_and_a_silent_broker_are_named(streams):
    kafka = streams.document["sources"]["src"]["kafka"]
    kafka["topics"] = "absent"
    with pytest.raises(MeasureError, match=r"source 'src': .* has no topic 'absent'"):
        streams.round(0)
    kafka["servers"] = servers = f"127.0.0.1:{free_port()}"
    kafka["config"] = {"default.api.timeout.ms": 500, "request.timeout.ms": 500}
    with pytest.raises(MeasureError, match=f"no broker answers at {servers}"):
        streams.round(0)


def test_credentials_come_from_a_connection_and_stay_off_the_disk(streams, monkeypatch):
    def connect(password):
        fields = {"conn_type": "kafka", "host": streams.broker.guarded_servers, "login": USER}
        fields |= {"password": password, "extra": {"security.protocol": "SASL_PLAINTEXT"}}
        monkeypatch.setenv("AIRFLOW_CONN_GUARDED", json.dumps(fields))

    streams.document["sources"]["src"]["kafka"] = {"topics": streams.source, "conn_id": "guarded"}
    streams.send(1, "a", "a")
    connect("wrong")
    with pytest.raises(MeasureError, match="refuses the credentials"):
        streams.round(10)
    connect(PASSWORD)
    streams.round(10)
    assert streams.counts() == {0: (1, 0)}
    files = (path for path in streams.folder.rglob("*") if path.is_file())
    assert not any(b"word\\" in file.read_bytes() for file in files)


def test_a_checkpoint_is_cleared_only_at_the_first_start(streams):
    root = streams.folder / "checkpoint"
    for name in ("job/spark/offsets/7", "job/notes.txt", "other/spark/offsets/7"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("left over")
    with pytest.raises(InputError, match="it has offsets but no state"):
        streams.round(0)
    streams.document["stream"]["clear"] = True
    streams.send(1, "a")
    assert len(streams.round(10)) == 1
    assert streams.round(20) == []
    assert (root / "job/notes.txt").exists()
    assert (root / "other/spark/offsets/7").exists()

    with own_checkpoint(streams.job), pytest.raises(MeasureError, match="another run is using"):
        streams.round(30)
    streams.document["stream"]["window"] = 20
    with pytest.raises(InputError, match="the window of job changed; to start afresh, remove"):
        streams.round(30)
    streams.document["stream"]["window"] = 10
    shutil.rmtree(root / "job/spark")
    with pytest.raises(InputError, match="offsets are gone"):
        streams.round(30)
