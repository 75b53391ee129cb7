"""Windows and partitions, across zones and clock changes."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.locations import describe
from griffin_airflow.jobs.windows import CronGrid, IntervalGrid, Window, parse_time

ZONES = ["UTC", "America/Los_Angeles", "Asia/Kolkata", "Australia/Lord_Howe", "America/Santiago"]


def job_of(partition="YYYYMMdd-HH", schedule=None, **source):
    return Job(
        name="job",
        schedule=schedule,
        sources={"src": {"path": "/t", "partition": partition, **source}},
        measures=[{"name": "rows", "type": "volume", "source": "src"}],
    )


def folders(job, start, end=None):
    period = Window(parse_time(start, job.zone), parse_time(end or start, job.zone))
    source = job.sources["src"]
    return [
        [describe(source, time).removeprefix("/t/") for time in source.partition_times(w, job.zone)]
        for w in job.windows(period)
    ]


@given(
    st.sampled_from(ZONES).map(ZoneInfo),
    st.sampled_from([300, 3600, 7000, 86400, "30 2 * * *", "0 * * * *", "0 0 1 * *"]),
    st.sampled_from(["2023-03-12", "2023-11-05", "2023-04-01", "2023-09-03", "2023-09-30"]),
    st.integers(0, 86400),
)
def test_windows_tile_time_with_no_gap_or_overlap(zone, step, day, seconds):
    is_cron = isinstance(step, str)
    grid = CronGrid(step, zone) if is_cron else IntervalGrid(timedelta(seconds=step), zone)
    start = parse_time(day, UTC) + timedelta(seconds=seconds)
    windows = list(grid.overlapping(Window(start, start + timedelta(hours=6))))
    assert windows[0].start <= start < windows[0].end
    assert all(first.end == second.start for first, second in pairwise(windows))
    assert all(grid.window_at(w.start + (w.end - w.start) / 2) == w for w in windows)
    assert grid.window_before(windows[0].end) == windows[0]


def test_a_skipped_hour_has_no_window_and_a_repeated_one_has_one():
    job = job_of(schedule={"interval": 3600, "timezone": "America/Los_Angeles"})
    assert folders(job, "2023-03-12", "2023-03-13") == [
        [f"dt=20230312/hour={n:02}"] for n in range(24) if n != 2
    ]
    assert folders(job, "2023-11-05", "2023-11-06") == [
        [f"dt=20231105/hour={n:02}"] for n in range(24)
    ]
    repeated = job.grid.window_at(datetime(2023, 11, 5, 9, 30, tzinfo=UTC))
    assert (repeated.start.hour, repeated.end.hour) == (8, 10)


@pytest.mark.parametrize(
    ("partition", "folder"),
    [
        ("YYYYMMdd", "dt=20241230"),
        ("YYYY-MM-dd-HH", "dt=2024-12-30/hour=05"),
        ("yyyyMMddHH", "dt=2024123005"),
        ({"y": "YYYY", "m": "MM"}, "y=2024/m=12"),
        ({"region": "'eu'", "at": "YYYY-MM-dd'T'HH:mm"}, "region=eu/at=2024-12-30T05%3A00"),
    ],
)
def test_patterns_use_the_calendar_year(partition, folder):
    assert folders(job_of(partition), "2024-12-30T05:00") == [[folder]]


def test_a_range_leaves_out_its_end():
    assert folders(job_of(), "2026-01-01T08:00", "2026-01-01T09:00") == [["dt=20260101/hour=08"]]


def test_an_interval_shorter_than_a_partition_measures_it_provisionally():
    job = job_of(schedule={"interval": 300, "start_after": 60})
    [window] = job.windows(job.run_grid.window_at(parse_time("2026-01-01T08:17", UTC)))
    assert window.describe() == "2026-01-01 08:00 to 09:00 UTC"
    assert job.is_open(window, parse_time("2026-01-01T09:00:59", UTC))
    assert not job.is_open(window, parse_time("2026-01-01T09:01", UTC))


def test_a_longer_interval_reads_every_partition_in_it():
    [read] = folders(job_of(schedule={"cron": "0 */3 * * *"}), "2026-01-01T04:00")
    assert read == [f"dt=20260101/hour=0{n}" for n in (3, 4, 5)]


def test_offset_and_length_move_by_calendar_days():
    job = job_of("YYYYMMdd", {"timezone": "America/New_York"}, offset="-1d", length="2d")
    assert folders(job, "2024-03-11") == [["dt=20240310", "dt=20240311"]]


def test_a_source_may_keep_another_clock():
    assert folders(job_of(timezone="Asia/Tokyo"), "2026-01-01T20:00") == [["dt=20260102/hour=05"]]
