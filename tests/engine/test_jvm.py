"""Our Java options give way to a user's."""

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
