"""The window of every kind of run, and the runs that the timetable makes."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from types import SimpleNamespace

import pytest
from airflow.sdk import DAG, CronPartitionTimetable, CronTriggerTimetable
from airflow.timetables.base import DataInterval, TimeRestriction
from hypothesis import given
from hypothesis import strategies as st

from griffin_airflow import GriffinTimetable, Job
from griffin_airflow.errors import InputError
from griffin_airflow.jobs.locations import partition_folder
from griffin_airflow.macros import partition, partition_filter, partition_path
from griffin_airflow.operators.periods import run_periods, windows_of

at = datetime.fromisoformat
DAILY, HOURLY = "YYYYMMdd", "YYYYMMdd-HH"


def job_of(pattern, **schedule):
    return Job(
        name="j",
        schedule=schedule or None,
        sources={"s": {"path": "/lake", "partition": pattern}},
        measures=[{"name": "m", "type": "volume", "source": "s"}],
    )


def folders(job, schedule=None, start=None, end=None, *, asked=None, events=(), **run):
    """The partitions that a run with this data interval reads."""
    run = {
        "run_type": "scheduled",
        "run_after": at("2025-06-24T10:03Z"),
        "partition_key": None,
    } | run
    interval = {
        "data_interval_start": start and at(start),
        "data_interval_end": start and at(end or start),
    }
    context = {
        "dag": DAG("d", schedule=schedule),
        "dag_run": SimpleNamespace(**run, **interval),
        "partition_date": run.get("partition_date"),
        "triggering_asset_events": {"asset": events},
    }
    source = job.sources["s"]
    windows = windows_of(job, run_periods(context, job, asked))
    return [
        partition_folder(source, t) for w in windows for t in source.partition_times(w, job.zone)
    ]


def scheduled(timetable, first, last):
    restriction, previous, runs = TimeRestriction(at(first), at(last), catchup=True), None, []
    while run := timetable.next_dagrun_info(
        last_automated_data_interval=previous, restriction=restriction
    ):
        runs.append(run)
        previous = run.data_interval
    return runs


def event(extra=None, producer=None):
    return SimpleNamespace(extra=extra, partition_key=None, source_dag_run=producer)


@pytest.mark.parametrize(
    ("pattern", "schedule", "date", "expected"),
    [
        (DAILY, "@daily", "2025-06-24T00:00Z", ["dt=20250623"]),
        (DAILY, "30 2 * * *", "2025-06-24T02:30Z", ["dt=20250623"]),
        (DAILY, "0 6 * * 1-5", "2025-06-23T06:00Z", ["dt=20250620", "dt=20250621", "dt=20250622"]),
        (DAILY, "@hourly", "2025-06-24T10:00Z", ["dt=20250624"]),
        (DAILY, timedelta(days=1), "2025-06-24T00:07Z", ["dt=20250623"]),
        (DAILY, None, "2024-12-31T00:00Z", ["dt=20241230"]),
        (HOURLY, "5 * * * *", "2025-06-24T10:05Z", ["dt=20250624/hour=09"]),
        (HOURLY, "@daily", "2025-06-24T00:00Z", [f"dt=20250623/hour={n:02}" for n in range(24)]),
    ],
)
def test_an_interval_with_no_length_means_the_period_that_ends_there(
    pattern, schedule, date, expected
):
    assert folders(job_of(pattern), schedule, date) == expected


def test_a_dags_own_time_zone_sets_its_period():
    job = job_of(DAILY, timezone="Asia/Tokyo")
    schedule = CronTriggerTimetable("@daily", timezone="Asia/Tokyo")
    assert folders(job, schedule, "2025-06-23T15:00Z") == ["dt=20250623"]


def test_a_run_with_no_date_takes_the_newest_closed_window():
    assert folders(job_of(HOURLY), run_type="manual") == ["dt=20250624/hour=09"]
    assert folders(job_of(HOURLY, start_after=300), run_type="manual") == ["dt=20250624/hour=08"]


def test_a_manual_run_across_the_spring_clock_change():
    job = job_of(DAILY, timezone="America/New_York")
    timetable, now = GriffinTimetable.of(job), at("2024-03-10T07:30Z")
    assert folders(job, timetable, run_type="manual", run_after=now) == ["dt=20240309"]
    dated = [moment.isoformat() for moment in timetable.infer_manual_data_interval(run_after=now)]
    assert folders(job, timetable, *dated, run_type="manual", run_after=now) == ["dt=20240309"]
    assert folders(job, timetable, *dated, run_type="manual") == ["dt=20240310"]
    [following] = scheduled(timetable, "2024-03-10T00:00Z", "2024-03-11T00:00Z")
    assert following.data_interval == (at("2024-03-10T05:00Z"), at("2024-03-11T04:00Z"))


def test_hourly_runs_across_both_clock_changes():
    job = job_of(HOURLY, timezone="America/Los_Angeles")
    timetable = GriffinTimetable.of(job)

    def hours(runs):
        intervals = [[moment.isoformat() for moment in run.data_interval] for run in runs]
        return [int(f[-2:]) for interval in intervals for f in folders(job, timetable, *interval)]

    march = scheduled(timetable, "2023-03-12T00:00-08:00", "2023-03-12T23:00-07:00")
    assert hours(march) == [0, 1, *range(3, 24)]
    november = scheduled(timetable, "2023-11-05T00:00-07:00", "2023-11-05T23:00-08:00")
    assert hours(november) == list(range(24))
    assert november[1].run_after == at("2023-11-05T02:00-08:00")


def test_asset_events_name_their_windows():
    named = [
        event({"window": {"start": f"2025-01-01T0{n}:00Z", "end": f"2025-01-01T0{n + 1}:00Z"}})
        for n in (1, 5)
    ]
    assert folders(job_of(HOURLY), events=named) == ["dt=20250101/hour=01", "dt=20250101/hour=05"]
    midnight = at("2025-01-02T00:00Z")
    daily = SimpleNamespace(data_interval_start=midnight, data_interval_end=midnight)
    assert folders(job_of(DAILY), events=[event(producer=daily)]) == ["dt=20250101"]
    assert folders(job_of(DAILY), events=[event()]) == ["dt=20250623"]


def test_partitioned_runs():
    schedule = CronPartitionTimetable("0 * * * *", timezone="UTC")
    run = {"partition_key": "x", "partition_date": at("2025-01-01T05:00Z")}
    assert folders(job_of(HOURLY), schedule, **run) == ["dt=20250101/hour=05"]
    assert len(folders(job_of(HOURLY), partition_key="2025-01-01")) == 24
    assert folders(job_of(DAILY), partition_key="europe") == ["dt=20250623"]


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        (("2025-01-01", ""), "both a start and an end"),
        (("2025-01-02", "2025-01-01"), "is not after the start"),
        ("yesterday", "is not a time"),
        ({"from": "2025-01-01"}, "needs `start` and `end`"),
    ],
)
def test_a_bad_window_is_refused(asked, words):
    with pytest.raises(InputError, match=words):
        folders(job_of(DAILY), asked=asked)


@given(st.integers(60, 200_000), st.integers(0, 100_000))
def test_runs_tile_time_and_each_starts_after_its_delay(interval, delay):
    timetable = GriffinTimetable.deserialize(GriffinTimetable(interval, delay).serialize())
    last = at("2025-01-01T00:00Z") + timedelta(seconds=5 * interval - 1)
    runs = scheduled(timetable, "2025-01-01T00:00Z", last.isoformat())
    assert len(runs) == 5
    assert all(a.data_interval.end == b.data_interval.start for a, b in pairwise(runs))
    assert {(run.run_after - run.logical_date).total_seconds() for run in runs} == {
        interval + delay
    }


@pytest.mark.parametrize(
    "last", [None, DataInterval(at("2020-01-01T00:00Z"), at("2020-01-01T01:00Z"))]
)
def test_without_catchup_the_newest_closed_window_runs_at_once(last):
    before = datetime.now(UTC)
    restriction = TimeRestriction(None, None, catchup=False)
    run = GriffinTimetable(3600, 300).next_dagrun_info(
        last_automated_data_interval=last, restriction=restriction
    )
    assert before - timedelta(hours=1) < run.run_after <= datetime.now(UTC)


@pytest.mark.parametrize("arguments", [(-1,), (0,), (1.5,), (60, -1), (60, 0.5), ()])
def test_a_negative_or_fractional_value_is_refused(arguments):
    with pytest.raises(InputError, match="GriffinTimetable"):
        GriffinTimetable(*arguments)


def test_macros():
    moment = at("2024-12-30T15:00Z")
    assert partition(HOURLY, moment) == "20241230-15"
    assert partition(HOURLY, moment, "Asia/Tokyo") == "20241231-00"
    assert partition_path(HOURLY, moment) == "dt=20241230/hour=15"
    assert partition_filter(HOURLY, "2024-12-30T05:00") == "dt = '20241230' AND hour = '05'"
