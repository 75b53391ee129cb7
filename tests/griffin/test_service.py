"""`griffin convert` on a measure and a job from Griffin's service."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from griffin_airflow.cli import app
from griffin_airflow.errors import InputError
from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.griffin.quartz import rhythm_of
from griffin_airflow.jobs.loading import load_job
from tests.servers.airflow import ROOT

EXAMPLES = ROOT / "example_configs/griffin"
HOUR = timedelta(hours=1)


def converted(folder, change=lambda measure, job: None):
    names = ["service_measure.json", "service_job.json"]
    documents = [json.loads((EXAMPLES / name).read_text()) for name in names]
    change(*documents)
    for name, document in zip(names, documents, strict=True):
        (folder / name).write_text(json.dumps(document))
    arguments = ["convert", *(str(folder / name) for name in names)]
    printed = CliRunner().invoke(app, arguments, catch_exceptions=False)
    (folder / "job.yaml").write_text(printed.stdout)
    return load_job(folder / "job.yaml"), printed


def test_the_example(tmp_path):
    job, printed = converted(tmp_path)
    assert (job.name, job.organization) == ("orders_hourly", "sales")
    assert (job.schedule.interval, job.start_after) == (HOUR, timedelta(minutes=15))
    assert job.zone.utcoffset(datetime(2026, 1, 1)) == 8 * HOUR
    source, target = job.sources.values()
    assert source.partition == {"dt": "YYYYMMdd", "hour": "HH"}
    assert (source.offset, source.length, target.length) == (timedelta(), None, None)
    assert source.done_file == ("hdfs:///lake/orders/dt=#YYYYMMdd#/hour=#HH#/_DONE",)
    assert (job.wait.interval, job.wait.timeout) == (timedelta(minutes=5), HOUR)
    for text in (printed.stdout, printed.stderr):
        assert "no equivalent for 'owner'" in text
        assert "sinks: left out" in text


@settings(max_examples=40)
@given(
    every=st.sampled_from([1, 2, 6, 24]),
    minute=st.sampled_from([0, 15, 59]),
    ranges=st.lists(st.tuples(st.integers(-3000, -1), st.integers(-5, 30)), min_size=2, max_size=2),
)
def test_a_run_reads_the_partitions_that_the_service_sampled(
    tmp_path_factory, every, minute, ranges
):
    def change(measure, job):
        job["cron.expression"] = f"0 {minute} {'0' if every == 24 else f'0/{every}'} * * ?"
        for segment, (begin, hours) in zip(job["data.segments"], ranges, strict=True):
            segment["segment.range"] = {"begin": f"{begin}m", "length": f"{hours}h"}

    job, _ = converted(tmp_path_factory.mktemp("service"), change)
    fired = datetime(2026, 3, 10, 0, minute, tzinfo=job.zone)
    window = job.newest_window(fired.astimezone(UTC))
    assert window.end + job.start_after == fired
    for source, (begin, hours) in zip(job.sources.values(), ranges, strict=True):
        start = fired + timedelta(minutes=begin, hours=min(hours, 0))
        samples = [start + n * HOUR for n in range(max(abs(hours), 1))]
        expected = [sample.replace(minute=0, tzinfo=None) for sample in samples]
        assert source.partition_times(window, job.zone) == expected


@pytest.mark.parametrize(
    ("quartz", "cron", "delay"),
    [
        ("0 30 2 ? * 2-6", "0 0 * * 1-5", 9000),
        ("5 0 0 ? * SUN,SAT", "0 0 * * 0,6", 5),
        ("0 0 0 ? * 6#3", "0 0 * * 5#3", 0),
        ("0 0 0 ? * 6L", "0 0 * * L5", 0),
        ("0 0 0 L * ? *", "0 0 L * *", 0),
        ("0 10 9,17 * * ?", "0 9,17 * * *", 600),
    ],
)
def test_uneven_quartz_expressions(quartz, cron, delay):
    rhythm = rhythm_of(quartz, Place("job.json"))
    assert (rhythm.cron, rhythm.delay.total_seconds(), rhythm.interval) == (cron, delay, None)


def test_what_has_no_equivalent_is_reported_and_no_password_is_printed(tmp_path):
    def change(measure, job):
        job["cron.expression"] = "0/20 0 3 ? * MON 2030"
        first, second = (source["connector"] for source in measure["data.sources"])
        first["predicates"] = [{"type": "custom", "config": {"class": "a.B"}}]
        login = {"url": "jdbc:mysql://db?password=planted", "user": "u", "password": "planted"}
        second |= {"type": "JDBC", "config": login | {"tablename": "t"}}

    _, printed = converted(tmp_path, change)
    for words in ("years 2030", "seconds 0/20", "unevenly", "'custom' predicate", "'griffin_dw'"):
        assert words in printed.stderr
    assert "planted" not in printed.output


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"cron.expression": "15 * * * *"}, "six or seven fields"),
        ({"cron.expression": "0 99 * * * ?"}, "no equivalent in cron"),
        ({"cron.time.zone": "Mars"}, "not a time zone"),
        ({"measure.id": 8}, "is not the id of the measure"),
        ({"data.segments": [{"data.connector.name": "x"}]}, "no connector is named 'x'"),
    ],
)
def test_a_wrong_job_is_refused(tmp_path, wrong, message):
    with pytest.raises(InputError, match=f"service_job.json.*{message}"):
        converted(tmp_path, lambda measure, job: job.update(wrong))
