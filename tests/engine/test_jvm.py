"""How the command line starts its JVM."""

import subprocess
import sys

import pytest

from griffin_airflow.engine.jvm import tuned
from griffin_airflow.engine.settings import Installation

KEY = "spark.driver.extraJavaOptions"


@pytest.mark.parametrize(
    ("settings", "inherited", "is_tuned"),
    [
        ({}, "-Dfile.encoding=UTF-8", True),
        ({KEY: "-Xss4m"}, "", False),
        ({}, "-javaagent:tracer.jar", False),
        ({"spark.driver.defaultJavaOptions": "-XX:StartFlightRecording"}, "", False),
    ],
)
def test_tuning_stays_off_a_jvm_that_the_user_set_up(monkeypatch, settings, inherited, is_tuned):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", inherited)
    with tuned(settings, Installation.find()) as chosen:
        assert (chosen != settings) == is_tuned


@pytest.mark.slow
def test_a_secret_setting_reaches_spark_but_no_command_line():
    script = """if True:
        import psutil
        from griffin_airflow.engine.session import spark_session
        from griffin_airflow.jobs.job import Job
        key, secret = "spark.hadoop.fs.s3a.secret.key", "planted \\\\ é=1"
        rows = {"name": "m", "type": "volume", "source": "s"}
        conf = {key: secret, "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1"}
        job = Job(name="j", sources={"s": {"path": "s"}}, measures=[rows], spark={"conf": conf})
        with spark_session(job, {}) as spark:
            assert spark.sparkContext.getConf().get(key) == secret
            [java] = psutil.Process().children()
            assert "planted" not in " ".join(java.cmdline())
    """
    subprocess.run([sys.executable, "-c", script], check=True)
