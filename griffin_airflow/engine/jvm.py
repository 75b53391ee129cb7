"""Makes a JVM on this machine start and run faster. Imports no pyspark."""

import hashlib
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from griffin_airflow.engine.settings import Installation
from griffin_airflow.errors import MeasureError

_OPTIONS_KEY = "spark.driver.extraJavaOptions"
_INHERITED_OPTIONS = (
    "JAVA_TOOL_OPTIONS",
    "JDK_JAVA_OPTIONS",
    "_JAVA_OPTIONS",
    "SPARK_SUBMIT_OPTS",
    "spark.driver.defaultJavaOptions",
)
_TUNING = [
    "-XX:+IgnoreUnrecognizedVMOptions",  # Later versions of Java have no biased locking.
    "-XX:+UseBiasedLocking",
    "-XX:+UseParallelGC",
    "-XX:+UseTransparentHugePages",
    "-XX:-UsePerfData",
    "-XX:InitialRAMPercentage=100",  # Of the heap's limit: growing into it costs full collections.
    "-XX:MetaspaceSize=256m",
    # Spark's planner is warm but brief. Keep the optimising compiler for the loops over rows.
    "-XX:Tier4InvocationThreshold=100000",
    "-XX:Tier4MinInvocationThreshold=12000",
    "-XX:Tier4CompileThreshold=300000",
    "-XX:Tier4BackEdgeThreshold=400000",
]


def find_java() -> Path:
    home = os.environ.get("JAVA_HOME")
    if java := shutil.which(f"{home}/bin/java" if home else "java"):
        return Path(java).resolve()
    raise MeasureError(
        "Spark needs Java 17 or later, and none was found; install one (on Debian, "
        "openjdk-17-jre-headless) or correct $JAVA_HOME"
    )


@contextmanager
def tuned(
    settings: Mapping[str, str], spark: Installation, class_path: Callable[[], str] | None = None
) -> Iterator[dict[str, str]]:
    """Settings for a local driver, which must have exited by the end of the block.

    An archive of the classes that Spark loads saves seconds at every start. Given a way to learn
    the driver's `class_path`, a run that finds no archive lists its classes, and leaves a
    short-lived process to archive them. A user who sets Java options of their own gets just those.
    """
    java = find_java()
    if _has_own_options({**os.environ, **spark.defaults(), **settings}):
        yield dict(settings)
        return
    changed = java.stat().st_mtime, (spark.home / "jars").stat().st_mtime
    identity = java, spark, changed, os.environ.get("SPARK_CONF_DIR")
    name = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    archive = user_cache_path("griffin-airflow") / f"spark-{name}.jsa"
    classes = archive.with_suffix(".classes")
    is_listing = class_path and not archive.exists() and _claim(classes)
    options = [f'"-XX:SharedArchiveFile={archive}"'] if archive.exists() else []
    options += [f'"-XX:DumpLoadedClassList={classes}"'] if is_listing else []
    yield {**settings, _OPTIONS_KEY: " ".join([*_TUNING, *options])}
    if class_path and is_listing:
        _archive_in_background(java, class_path(), classes, archive)


def _has_own_options(given: Mapping[str, str]) -> bool:
    """An agent or a flight recording counts too: with a class archive, they can crash Java 17."""
    inherited = " ".join(given.get(key, "") for key in _INHERITED_OPTIONS)
    return _OPTIONS_KEY in given or "agent" in inherited or "FlightRecord" in inherited


def _claim(classes: Path) -> bool:
    """One run at a time may try, and after a failure, one run an hour."""
    try:
        classes.parent.mkdir(parents=True, exist_ok=True)
        classes.touch(exist_ok=classes.exists() and classes.stat().st_mtime < time.time() - 3600)
    except OSError:
        return False
    return True


def _archive_in_background(java: Path, class_path: str, classes: Path, archive: Path) -> None:
    dump = [str(java), "-Xshare:dump", f"-XX:SharedClassListFile={classes}"]
    dump += [f"-XX:SharedArchiveFile={archive}.draft", "-cp", class_path]
    # Renamed only once it is whole: a half-written archive can crash the JVM that maps it.
    script = 'nice -n 19 "$@" && mv "$0.draft" "$0"'
    subprocess.Popen(
        ["sh", "-c", script, archive, *dump],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
