"""Job files, good and bad."""

import json

import pytest
import yaml

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.loading import load_job

JOB = """\
name: orders
schedule: {interval: 3600, start_after: 300}
sources:
  orders: {path: lake/orders, partition: YYYYMMdd-HH}
measures:
  - name: known
    type: validity
    source: orders
    rules:
      - {column: country, allowed: [NO, 007, 12:30, 7]}
    health: {fail_below: 99.9}
"""


@pytest.fixture
def load(tmp_path):
    def load(content, name="job.yaml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_job(tmp_path / name)

    return load


def test_paths_start_at_the_file_and_plain_words_stay_text(load, tmp_path):
    job = load(JOB)
    assert job.sources["orders"].path == (f"{tmp_path}/lake/orders",)
    assert job.measures[0].rules[0].allowed == ("NO", "007", "12:30", 7)
    assert Job.model_validate_json(job.model_dump_json()) == job


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(load, encoding):
    assert load(JOB.replace("\n", "\r\n").encode(encoding)) == load(JOB)
    as_json = json.dumps(yaml.safe_load(JOB), indent="\t")
    assert load(as_json.encode(encoding), "job.json") == load(as_json, "job.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("fail_below", "fail_bellow", "line 11: measures[0].health.fail_bellow: unknown key; "
         "did you mean 'fail_below'?"),
        ("type: validity", "type: validty", "line 6: measures[0]: unknown type 'validty'"),
        ("source: orders", "source: order", "unknown source 'order'; did you mean 'orders'?"),
        ("    source: orders\n", "", "measures[0].source: is required"),
        ("interval: 3600", "interval: 1.5", "line 2: schedule.interval: 1.5 is not whole seconds"),
        ("interval: 3600", "interval: 0", "schedule.interval: must be more than zero"),
        ("interval: 3600", "cron: '0 0 30 2 *'", "schedule.cron: '0 0 30 2 *' is not a usable"),
        ("start_after: 300", "start_after: -1", "schedule.start_after: must not be negative"),
        ("start_after: 300", "timezone: Mars", "'Mars' is not a time zone"),
        ("YYYYMMdd-HH", "YYYYmmdd", "sources.orders: the pattern has no month"),
        ("YYYYMMdd-HH", "YYYYMMdd-hh", "'hh' in 'YYYYMMdd-hh' is not one of"),
        ("99.9", "999", "health.fail_below: must be less than or equal to 100"),
        ("name: known", "name: ../up", "measures[0].name: may hold only"),
        ("name: orders", "name: a\nname: b", "the key 'name' is given twice"),
        ("{column: country, allowed", "{column: country, min: [], allowed", "rules[0].min: must"),
    ],
)  # fmt: skip
def test_a_mistake_gets_one_line_naming_the_file_and_the_place(load, old, new, message):
    with pytest.raises(InputError) as refusal:
        load(JOB.replace(old, new))
    assert "job.yaml" in str(refusal.value) and "\n" not in str(refusal.value)
    assert message in str(refusal.value)
