"""A real standalone cluster and Connect server; for YARN and Kubernetes, the commands alone."""

import json
import os
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from airflow.providers.apache.spark.hooks import spark_submit
from airflow.sdk import Connection
from pyarrow import parquet

from demo.lake import build
from griffin_airflow import load_job
from griffin_airflow.errors import InputError, MeasureError
from griffin_airflow.hooks.sources import refuse_cleartext
from griffin_airflow.hooks.spark import spark_application
from griffin_airflow.hooks.staging import Staging
from griffin_airflow.hooks.submit import GriffinSubmitHook
from tests.lake import Lake, hour, hourly
from tests.servers import free_port
from tests.servers.airflow import ROOT
from tests.servers.spark import QUICK_START, standalone

SECRETS = {"shop": {"url": "jdbc:other://db", "password": "planted"}}
KUBERNETES = "k8s://https://127.0.0.1:6443"
RECORDER = f"""#!{sys.executable}
import json, os, sys, zipfile
shipped = zipfile.ZipFile(sys.argv[sys.argv.index("--py-files") + 1]).namelist()
seen = dict(argv=sys.argv, env=dict(os.environ), shipped=shipped, script=open(sys.argv[-1]).read())
json.dump(seen, open(__file__ + ".json", "w"))
print("exit code: 0")
"""


def varied_job(lake, quarantine, **more):
    """Every kind of example measure, over Parquet and CSV."""
    examples = [load_job(path) for path in sorted((ROOT / "example_configs").glob("*.yaml"))]
    measures = {m.name: m.model_dump(mode="json") for job in examples for m in job.spark_measures}
    sources = {
        "orders": hourly("orders"),
        "warehouse": hourly("warehouse"),
        "customers": {"path": "customers.csv", "options": {"header": True}},
    }
    return lake.job(sources, measures.values(), quarantine={"path": quarantine}, **more)


def through(connection, job, windows, folder, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_THERE", json.dumps(connection))
    staging = Staging(folder, "series", 1)
    with patch.dict(os.environ):  # A Connect session marks the whole process as remote.
        spark_application(job, "there").measure(windows, staging.uri)
    return [measurement for batch in staging.new_batches() for measurement in batch]


def found(measurements):
    return {
        (m.measure, m.window): (m.problem, m.message, m.figures, m.groups) for m in measurements
    }


def quarantined(folder):
    return sorted(
        id_
        for file in folder.glob("job/orders/**/*.parquet")
        for id_ in parquet.read_table(file)["id"].to_pylist()
    )


@pytest.mark.slow
def test_spark_connect_gives_the_local_results(lake, connect_port, tmp_path, monkeypatch):
    build(tmp_path, hours=3)
    connection = {"conn_type": "spark_connect", "host": "127.0.0.1", "port": connect_port}
    windows = [hour(1), hour(2), hour(3)]
    local = lake.results(varied_job(lake, "here"), windows)
    remote = through(
        connection, varied_job(lake, "there"), windows, str(tmp_path / "s"), monkeypatch
    )
    assert {m.problem for m in remote} == {None, "missing"}, [m.message for m in remote]
    assert found(remote) == found(local)
    assert len(quarantined(tmp_path / "here")) == 65
    assert quarantined(tmp_path / "there") == quarantined(tmp_path / "here")


@pytest.mark.slow
def test_a_standalone_cluster_gives_results_through_a_staging_uri(tmp_path, monkeypatch):
    build(tmp_path, hours=3)
    quick = {f"spark.{part}.extraJavaOptions": QUICK_START for part in ("driver", "executor")}
    job = Lake(None, tmp_path).job(
        {"orders": hourly("orders"), "warehouse": hourly("warehouse")},
        [{"type": "accuracy", "target": "warehouse", "match": ["id"]}],
        spark={"executor_memory": "512m", "conf": {"spark.ui.enabled": False, **quick}},
    )
    with standalone() as master:
        connection = {"conn_type": "spark", "host": master}
        results = through(
            connection, job, [hour(1), hour(2)], (tmp_path / "s").as_uri(), monkeypatch
        )
    assert [(m.figures.total, m.figures.bad) for m in results] == [(1000, 0), (1000, 40)]
    assert results[0].application_id.startswith("app-")


def small_job(**spark):
    return Lake(None, Path("/lake")).job({"s": "s"}, [{"type": "volume"}], spark=spark)


def connection_to(master, mode):
    extra = json.dumps({"deploy-mode": mode, "queue": "quality", "namespace": "data"})
    return Connection(conn_id="cluster", conn_type="spark", host=master, extra=extra)


@pytest.mark.parametrize("mode", ["client", "cluster"])
@pytest.mark.parametrize("master", ["yarn", KUBERNETES])
def test_the_command_ships_code_and_job_but_no_secret(master, mode, tmp_path, monkeypatch):
    recorder = tmp_path / "spark-submit"
    recorder.write_text(RECORDER)
    recorder.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(spark_submit, "kube_client", object(), raising=False)
    job = small_job(
        staging="s3a://bucket/staging",
        packages=["a:b:1"],
        num_executors=3,
        conf={"spark.hadoop.hadoop.security.credential.provider.path": "jceks://file/keys"},
    )
    GriffinSubmitHook(job, connection_to(master, mode), SECRETS).run(
        "entry", "the job", "s3a://b/1"
    )

    seen = json.loads(Path(f"{recorder}.json").read_text())
    command = " ".join(seen["argv"])
    expected = [f"--master {master}", f"--deploy-mode {mode}", "spark.jars.packages=a:b:1"]
    for part in [*expected, "spark.executor.instances=3", "--queue quality"]:
        assert part in command
    assert "spark.driver.host" not in command
    assert ("upload.path=s3a://b/1/upload" in command) == (
        (master, mode) == (KUBERNETES, "cluster")
    )
    assert "griffin_airflow/engine/submitted.py" in seen["shipped"]
    assert "REQUEST = 'the job'" in seen["script"]
    assert "planted" not in command + seen["script"]
    assert ("planted" in str(seen["env"])) == (mode == "client")


def test_a_secret_in_conf_stays_off_the_command_line(tmp_path, monkeypatch):
    recorder = tmp_path / "spark-submit"
    settings = 'open(sys.argv[sys.argv.index("--properties-file") + 1]).read()'
    recorder.write_text(RECORDER.replace("dict(argv", f"dict(settings={settings}, argv"))
    recorder.chmod(0o755)
    (tmp_path / "spark-defaults.conf").write_text("spark.yarn.tags a,\\\n b")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    job = small_job(conf={"spark.hadoop.fs.s3a.secret.key": "planted\\1"})
    GriffinSubmitHook(job, connection_to("yarn", "client"), {}).run("entry", "", "/staging")
    seen = json.loads(Path(f"{recorder}.json").read_text())
    assert "planted" not in " ".join(seen["argv"])
    assert seen["settings"].splitlines() == [
        "spark.yarn.tags a,\\",
        " b",
        r"spark.hadoop.fs.s3a.secret.key=planted\\1",
    ]


def test_a_password_goes_to_spark_connect_only_encrypted_or_on_this_machine():
    for safe in ("sc://127.0.0.1:15002", "sc://far/;use_ssl=True", "sc://far/;token=t"):
        refuse_cleartext(small_job(), safe, SECRETS)
    refuse_cleartext(small_job(), "sc://far", {"shop": {"url": "jdbc:other://db"}})
    with pytest.raises(InputError, match="password of 'shop' would go to Spark Connect"):
        refuse_cleartext(small_job(), "sc://far:15002/;use_ssl=False", SECRETS)


@pytest.mark.slow
def test_a_driver_reads_secrets_from_hadoops_credential_provider(spark, tmp_path):
    from griffin_airflow.engine.driver import connections_of, hadoop_configuration

    configuration, key = hadoop_configuration(spark), "hadoop.security.credential.provider.path"
    assert connections_of(spark) == {}
    configuration.set(key, f"jceks://file{tmp_path}/keys.jceks")
    try:
        jvm = spark.sparkContext._jvm
        factory = jvm.org.apache.hadoop.security.alias.CredentialProviderFactory
        provider, text = factory.getProviders(configuration)[0], json.dumps(SECRETS)
        characters = spark.sparkContext._gateway.new_array(jvm.char, len(text))
        for position, character in enumerate(text):
            characters[position] = character
        provider.createCredentialEntry("griffin.connections", characters)
        provider.flush()
        assert connections_of(spark) == SECRETS
    finally:
        configuration.unset(key)


@pytest.mark.parametrize(
    ("master", "staging", "words"),
    [
        ("yarn", None, "set the job's `spark.staging`"),
        ("yarn", "hdfs:///staging", "credentials of shop must come from the cluster"),
        ("spark://127.0.0.1:7077", None, "only on YARN or Kubernetes"),
        (KUBERNETES, None, "needs apache-airflow-providers-cncf-kubernetes"),
        ("", None, "have a host"),
    ],
)
def test_what_cannot_work_is_refused_before_submitting(master, staging, words):
    with pytest.raises(InputError, match=words):
        GriffinSubmitHook(small_job(staging=staging), connection_to(master, "cluster"), SECRETS)


def test_a_missing_connection_is_an_error_and_never_yarn():
    with pytest.raises(InputError, match="'nowhere', which is not defined"):
        spark_application(small_job(conn_id="nowhere"))


@pytest.mark.slow
def test_a_connect_server_that_is_down_does_not_give_away_the_token(tmp_path, monkeypatch):
    address = {"host": "127.0.0.1", "port": free_port(), "password": "planted"}
    with pytest.raises(MeasureError, match="does not answer") as failure:
        through(
            {"conn_type": "spark_connect", **address},
            small_job(),
            [hour(0)],
            str(tmp_path),
            monkeypatch,
        )
    assert "planted" not in str(failure.value)
