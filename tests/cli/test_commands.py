"""The `griffin` command as a user runs it: a process of its own, with its own Spark."""

import json
import os
import subprocess
import sys

import pyarrow as pa
import pytest
from pyarrow import parquet

JOB = """\
name: orders
schedule: {interval: 1h, timezone: Europe/Zurich}
sources:
  orders: {path: lake, partition: YYYYMMdd-HH}
measures:
  - {name: filled, type: completeness, source: orders, columns: "[bold]x"}
"""


@pytest.fixture
def griffin(tmp_path):
    (tmp_path / "job.yaml").write_text(JOB)
    for hour, values in enumerate([[1, 2], [1, None]]):
        folder = tmp_path / f"lake/dt=20260101/hour={hour}"
        folder.mkdir(parents=True)
        parquet.write_table(pa.table({"[bold]x": values}), folder / "part.parquet")

    def run(*arguments, python=(), **more):
        command = [sys.executable, *python, "-c", "from griffin_airflow.cli import main; main()"]
        env = os.environ | {"AIRFLOW_HOME": str(tmp_path / "airflow")} | more
        done = subprocess.run(
            [*command, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr
        return done

    return run


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.slow
def test_run_then_resume_then_read_the_history(griffin):
    first = griffin("run", "job.yaml", "--at", "2026-01-01T01:30")
    assert (first.returncode, first.stderr) == (1, "")
    assert "1 of 2 rows is bad: 50% is below 100% ([bold]x: 1)" in first.stdout

    hours = "--from", "2026-01-01", "--to", "2026-01-01T03:00"
    rest = griffin("run", "job.yaml", *hours, "--skip-done", "--json")
    assert rest.returncode == 1
    assert [(line["window"]["start"], line["status"]) for line in lines(rest)] == [
        ("2026-01-01T00:00:00+01:00", "healthy"),
        ("2026-01-01T02:00:00+01:00", "missing"),
    ]
    history = lines(griffin("metrics", "job.yaml", "--json"))
    assert [line["status"] for line in history] == ["healthy", "unhealthy", "missing"]
    assert history[1]["metrics"][2] == {"metric_name": "incomplete", "metric_value": "1"}

    assert griffin("health", "job.yaml", "--at", "2026-01-01T00:00").returncode == 0
    assert griffin("health", "job.yaml", "--at", "2026-01-01T09:00").returncode == 1
    gate = griffin("health", "job.yaml", *hours)
    assert gate.returncode == 1 and "01:00 to 02:00 CET, filled: unhealthy" in gate.stdout

    # With no Java the window cannot be measured, and its old pass must not stand.
    broken = griffin("run", "job.yaml", "--at", "2026-01-01T00:00", JAVA_HOME="/absent")
    assert broken.returncode == 3 and "needs Java" in broken.stderr
    assert griffin("health", "job.yaml", "--at", "2026-01-01T00:00").returncode == 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "absent.yaml"], "absent.yaml: cannot be read"),
        (["run", "job.yaml", "--at", "01/02/2026"], "is not a time"),
        (["run", "job.yaml", "--from", "2026-01-01"], "go together"),
        (["run", "job.yaml", "--from", "1900-01-01", "--to", "2026-01-01"], "shorter range"),
        (["run", "whole.yaml", "--from", "2026-01-01", "--to", "2026-01-02"], "as history"),
        (["metrics", "job.yaml", "--measure", "filed"], "did you mean 'filled'?"),
        (["check", "job.yaml", "sql.yaml"], "sql.yaml: measure 'filled': the SQL does not parse"),
    ],
)
def test_a_bad_call_exits_2(griffin, tmp_path, arguments, words):
    (tmp_path / "whole.yaml").write_text(JOB.replace(", partition: YYYYMMdd-HH", ""))
    (tmp_path / "sql.yaml").write_text(JOB.replace('columns: "[bold]x"', "condition: (a >"))
    done = griffin(*arguments)
    assert done.returncode == 2 and words in done.stderr


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["check", "job.yaml"]])
def test_light_commands_load_neither_spark_nor_airflow(griffin, arguments):
    done = griffin(*arguments, python=["-X", "importtime"])
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "typer" in imported
    assert not imported & {"pyspark", "airflow", "pandas", "sqlalchemy"}
    assert arguments[0] != "check" or "lake/dt=" in done.stdout


def test_a_long_batch_lists_only_its_trouble_in_aligned_columns(griffin, tmp_path):
    (tmp_path / "sent.yaml").write_text(
        "name: sent\nschedule: {interval: 1h}\nmeasures: [{name: 注文, type: external, bad: miss}]",
        encoding="utf-8",
    )
    documents = [
        {
            "name": "注文",
            "tmst": 1767225600000 + 3600000 * n,
            "value": {"total": 4, "miss": n // 100},
        }
        for n in range(101)
    ]
    (tmp_path / "sent.json").write_text(json.dumps(documents))
    done = griffin("publish", "sent.json", "--job", "sent.yaml")
    assert done.returncode == 1 and done.stdout.endswith("100 healthy, 1 unhealthy\n")
    assert done.stdout.count("total 4") == 1
    heading, _, *rows = griffin("metrics", "sent.yaml", "--limit", "2").stdout.splitlines()[:4]
    assert [heading, *rows] == [
        "Window                          Measure   Status      Score   Metrics",
        "2026-01-05 03:00 to 04:00 UTC   注文      healthy      100%   total 4, miss 0",
        "2026-01-05 04:00 to 05:00 UTC   注文      unhealthy     75%   total 4, miss 1",
    ]
