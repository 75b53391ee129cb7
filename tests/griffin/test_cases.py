"""What real Griffin gave for each reference job, from its own files and after `griffin convert`."""

import json
from collections import Counter

import pytest
from typer.testing import CliRunner

from griffin_airflow.cli import app
from griffin_airflow.jobs.loading import load_job
from tests.shared_data import SHARED, needs_shared

pytestmark = needs_shared
CASES = sorted((SHARED / "griffin/cases").glob("*"))
ORDERED = {"many_rows", "by_code"}
NUMERIC_ONLY = ("min", "max", "avg", "std_dev", "variance", "kurtosis")


def unordered(rows):
    return sorted(rows, key=lambda row: json.dumps(row, sort_keys=True))


def comparable(document):
    if "value" in document:
        value = {
            key: unordered(value) if isinstance(value, list) and key not in ORDERED else value
            for key, value in document["value"].items()
        }
        return {"name": document["name"], "tmst": document["tmst"], "value": value}
    keys = ("job_name", "measure_name", "measure_type", "data_source", "metrics")
    return {key: document[key] for key in keys}


def with_nulls_for_no_value(document):
    """Griffin prints zero for the statistics that only numbers have."""
    for entry in document["metrics"] if document.get("measure_type") == "Profiling" else ():
        [statistics] = entry.values()
        if statistics["data_type"] != "int":
            statistics |= dict.fromkeys(NUMERIC_ONLY)
    return document


def load_case(case, griffin, monkeypatch):
    monkeypatch.chdir(case)
    document = json.loads((case / "dq.json").read_text())
    return griffin.write("dq.json", document | {"sinks": ["files"]}), griffin.env()


def test_every_case_is_found():
    assert len(CASES) == 17


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_metrics_and_records_are_griffins(case, griffin, monkeypatch):
    lines = griffin.run(load_job(*load_case(case, griffin, monkeypatch)))

    assert "error" not in [line["status"] for line in lines], json.dumps(lines)
    expected = json.loads((case / "expected.json").read_text())
    documents = [comparable(with_nulls_for_no_value(d)) for d in expected["metrics"]]
    written = map(json.loads, griffin.files(case.name)["_METRICS"].splitlines())
    for found in (lines, written):
        assert unordered(map(comparable, found)) == unordered(documents)
    records = griffin.records(case.name)
    assert records.keys() == expected["records"].keys()
    for name, wanted in expected["records"].items():
        rows = records[name]
        assert len(rows) == wanted["count"]
        assert Counter(r["__status"] for r in rows if "__status" in r) == wanted.get("status", {})
        assert unordered(rows) == unordered(wanted.get("rows", rows))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_converted_job_is_the_same_job(case, griffin, monkeypatch):
    dq, env = load_case(case, griffin, monkeypatch)
    original = load_job(dq, env)
    printed = CliRunner().invoke(app, ["convert", str(dq), "--env", str(env)])
    assert printed.exit_code == 0, printed.exception
    (griffin.folder / "job.yaml").write_text(printed.stdout)
    monkeypatch.chdir(griffin.folder)

    assert load_job("job.yaml").model_copy(update={"file": original.file}) == original
