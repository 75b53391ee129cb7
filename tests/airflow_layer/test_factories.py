import json
import subprocess
import sys

import pytest
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

import griffin_airflow
from demo.lake import DAMAGED_HOUR
from griffin_airflow import GriffinTaskGroup, create_dag, create_dags, load_job
from griffin_airflow.engine.measuring import measure
from griffin_airflow.engine.submitted import Request
from griffin_airflow.jobs.measures import MEASURE_TYPES
from griffin_airflow.metrics.health import judge
from tests.lake import hour
from tests.servers.airflow import ROOT, copy_examples

EXAMPLES = sorted(path.name for path in (ROOT / "example_configs").glob("*.yaml"))
JOB = """
name: {name}
sources: {{s: {{path: lake, partition: YYYYMMdd}}}}
measures: [{{name: m, type: volume, source: s}}]
"""


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    return copy_examples(tmp_path_factory.mktemp("examples")).parent / "example_configs"


def test_there_is_an_example_of_every_measure():
    jobs = [load_job(ROOT / "example_configs" / name) for name in EXAMPLES]
    assert {measure.type for job in jobs for measure in job.measures} == set(MEASURE_TYPES)


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name != "external.yaml"])
def test_each_example_runs_as_it_reaches_the_driver(spark, examples, name):
    loaded = load_job(examples / name)
    sent = Request(job=loaded, windows=[hour(1), hour(2)], staging="").model_dump_json()
    request = Request.model_validate(json.loads(sent))
    assert request.job == loaded
    results = [judge(loaded, m) for batch in measure(spark, loaded, request.windows) for m in batch]
    notices = name.removesuffix(".yaml") in (
        "orders",
        "accuracy",
        "attribute_quality",
        "completeness",
        "validity",
        "expectations",
    )
    assert len(results) == 2 * len(loaded.measures)
    for result in results:
        is_bad = notices and result.window.start == DAMAGED_HOUR
        assert result.status == ("unhealthy" if is_bad else "healthy"), result.verdict


def test_a_folder_gives_a_dag_for_each_job_and_for_each_broken_one(tmp_path):
    files = {
        "a.yaml": JOB.format(name="daily sales"),
        "b.yml": JOB.format(name="daily sales"),
        "c.yaml": "name: [",
        "env.json": '{"spark": {}, "sinks": []}',
        "suite.json": '{"name": "s", "expectations": []}',
        "notes.txt": "",
        ".#a.yaml": "{",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    dags = create_dags(tmp_path, tags=["ours"])
    assert list(dags) == ["daily_sales", "broken_job.b.yml", "broken_job.c.yaml"]
    assert dags["daily_sales"].tags == {"griffin", "ours"}
    assert dags["daily_sales"].timetable.summary == "every 1d"
    assert "is already the job in" in dags["broken_job.b.yml"].description
    assert "c.yaml, line 2: not valid YAML" in dags["broken_job.c.yaml"].description


def test_tasks_attach_before_the_measure_and_behind_the_gate():
    dag = create_dag(
        "../../example_configs/orders.yaml",
        before=lambda job: EmptyOperator(task_id=f"load_{job.name}"),
        after=lambda job: [EmptyOperator(task_id="a"), EmptyOperator(task_id="b")],
        measure_args={"store_conn_id": "search"},
    )
    assert dag.get_task("measure").upstream_task_ids == {"load_orders"}
    assert dag.get_task("gate").downstream_task_ids == {"a", "b"}
    assert dag.get_task("gate").store_conn_id == "search"


def test_a_task_group_joins_a_dag_with_or_without_a_with_block():
    job, plain = ROOT / "example_configs/orders.yaml", DAG("plain")
    GriffinTaskGroup(job=job, dag=plain, spark_conn_id="cluster")
    with DAG("block") as block:
        GriffinTaskGroup(job=job)
    assert set(plain.task_ids) == set(block.task_ids) == {"orders.measure", "orders.gate"}


def test_every_public_name_loads():
    assert all(getattr(griffin_airflow, name) for name in griffin_airflow._MODULES)
    assert {model.__name__ for model in MEASURE_TYPES.values()} <= set(dir(griffin_airflow))


@pytest.mark.slow
def test_parsing_dags_imports_nothing_heavy():
    script = (
        "import pathlib, runpy, sys\n"
        "from griffin_airflow import create_form_dags  # Calling it takes Airflow's database.\n"
        "for path in pathlib.Path('dags').glob('*.py'):\n"
        "    if path.stem != 'from_the_form': runpy.run_path(str(path))\n"
        "assert 'griffin_airflow.factories' in sys.modules\n"
        "heavy = {'pyspark', 'pandas', 'pyarrow', 'numpy', 'sqlglot'} & set(sys.modules)\n"
        "assert not heavy, heavy"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_a_griffin_job_takes_the_env_file_beside_it(tmp_path):
    source = {
        "name": "s",
        "connector": {"type": "file", "config": {"format": "parquet", "paths": ["/s"]}},
    }
    check = {
        "name": "m",
        "type": "completeness",
        "data.source": "s",
        "config": {"expr": "a is null"},
    }
    job = {"name": "old", "process.type": "batch", "data.sources": [source], "measures": [check]}
    (tmp_path / "dq.json").write_text(json.dumps(job))
    (tmp_path / "env.json").write_text('{"spark": {"config": {}}, "sinks": []}')
    (tmp_path / "ours.yaml").write_text(JOB.format(name="new"))
    dags = create_dags(tmp_path)
    envs = {name: {task.env for task in dag.tasks} for name, dag in dags.items()}
    assert envs == {"old": {str(tmp_path / "env.json")}, "new": {None}}
