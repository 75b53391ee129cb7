"""Words a failure in one plain line, without row values."""

import re

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException

from griffin_airflow.errors import GriffinError, MeasureError
from griffin_airflow.metrics.results import Status

SPARK_FAILURES = (GriffinError, PySparkException, Py4JJavaError, OSError)
# These speak of files, schemas, patterns and servers. Other run-time errors may quote a row.
_SAFE_TO_QUOTE = re.compile(
    r"\[(FAILED_READ_FILE|CANNOT_READ_FILE|CANNOT_MERGE|FAILED_JDBC|DATA_SOURCE_NOT_FOUND"
    r"|INVALID_PARAMETER_VALUE\.PATTERN|INVALID_DATETIME_PATTERN|UNABLE_TO_INFER_SCHEMA).*"
    r"|\b(OutOfMemoryError|ClassNotFoundException|AccessControlException"
    r"|UnsupportedFileSystemException|FileNotFoundException|PatternSyntaxException)\b.*"
)
_RAISED_BY_A_ROW = re.compile(r"Job aborted|TASK_WRITE_FAILED|Spark\w*Exception|SQLSTATE: (22|P0)")
_MAX_LENGTH = 500


class NoDataError(MeasureError):
    """A window's data is absent, or holds no files."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


class ExecutionError(MeasureError):
    """Spark failed while it ran, so the cause may lie in one window's data."""


def as_error(error: BaseException) -> GriffinError:
    if isinstance(error, GriffinError):
        return error
    return (MeasureError if isinstance(error, AnalysisException) else ExecutionError)(
        describe(error)
    )


def describe(error: BaseException) -> str:
    if isinstance(error, GriffinError | OSError):
        return str(error)
    text = str(error.java_exception if isinstance(error, Py4JJavaError) else error).strip()
    if safe := _SAFE_TO_QUOTE.search(text):
        text = safe[0]
    elif not isinstance(error, AnalysisException) and _RAISED_BY_A_ROW.search(text):
        kinds = re.findall(r"\[([A-Z][A-Z_.]+)\]", text) or re.findall(r"\w+Exception", text)
        kind = kinds[0] if kinds else type(error).__name__
        return f"Spark failed with {kind}; its message is in Spark's log, as it may quote a row"
    line = text.partition("\n")[0]
    # Positions count within our statement, not within what the user wrote.
    line = re.sub(r"^\[[A-Z_.]+\] |\s*SQLSTATE: .*|; line \d+ pos \d+;?", "", line)
    line = re.sub(r"`__\w+`(, )?", "", line)
    return line if len(line) <= _MAX_LENGTH else f"{line[:_MAX_LENGTH]}..."
