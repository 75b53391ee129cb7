"""The messages that are still in range: kept as text in Parquet, and read by window."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pyspark.sql import DataFrame, SparkSession, functions
from pyspark.sql import types as t

from griffin_airflow.engine import sql
from griffin_airflow.engine.failures import NoDataError
from griffin_airflow.engine.sources.layouts import MALFORMED
from griffin_airflow.engine.streaming.checkpoint import Checkpoint
from griffin_airflow.engine.streaming.schemas import declared_schema, widened
from griffin_airflow.engine.streaming.state import Segment, State, Tally
from griffin_airflow.engine.tables import WINDOW, Table
from griffin_airflow.engine.workspace import Workspace, attempt_each, unwrap
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.results import Status

Arrivals = dict[str, dict[int, Tally]]
"""For each source, the windows that have gained messages."""
_COLUMNS = "source int, number bigint, mistimed boolean, value string"
_IS_OBJECT = "json_object_keys(value) IS NOT NULL"
# Nothing filters on a message's text, and hardly any text repeats.
_QUICK_WRITING = {
    "parquet.enable.dictionary#value": "false",
    "parquet.column.statistics.enabled#value": "false",
    "parquet.size.statistics.enabled": "false",
}
_MAX_FIELDS = 2000
_FAR_AHEAD = timedelta(hours=1)


@dataclass(frozen=True)
class Lake:
    spark: SparkSession
    job: Job
    checkpoint: Checkpoint

    def add(self, messages: DataFrame, batch: int, state: State, now: datetime) -> Arrivals:
        """Overwrites what a killed try left of the batch, and notes it in the state."""
        stream = self.job.stream
        assert stream
        millis = f"(unix_millis(timestamp) - {stream.numbered(0).tmst})"
        stamped = f"{millis} DIV {stream.window // timedelta(milliseconds=1)}"
        is_ahead = f"{stamped} > {stream.number_at(now + _FAR_AHEAD)}"
        number = (
            f"greatest(if({is_ahead}, {stream.number_at(now)}, {stamped}), {state.sealed or 0})"
        )
        rows = messages.selectExpr(
            "source", f"{number} number", f"{number} != {stamped} mistimed", "string(value) value"
        )
        rows.write.options(**_QUICK_WRITING).parquet(self.checkpoint.rows(batch), mode="overwrite")
        arrivals: Arrivals = {}
        for name, found in attempt_each(lambda n: self._survey(n, batch), self.job.topics).items():
            schema, tallies = unwrap(found)
            if tallies:
                known = t.StructType.fromJson(state.schemas.get(name, {"fields": []}))
                if len(schema := widened(known, schema)) > _MAX_FIELDS:
                    raise MeasureError(
                        f"{self.job.where}: source {name!r} has over {_MAX_FIELDS:,} different "
                        "fields; give the `columns` to read"
                    )
                state.schemas[name], arrivals[name] = schema.jsonValue(), tallies
                span = {"first": min(tallies), "last": max(tallies)}
                is_broken = any(tally.malformed for tally in tallies.values())
                state.segments += [
                    Segment(batch=batch, source=name, has_malformed=is_broken, **span)
                ]
        return arrivals

    def read(self, source: str, batches: Sequence[int]) -> DataFrame:
        """Each file holds one source, so the filter skips the others unread."""
        if not batches:
            return self.spark.sql("SELECT 0L number, '' value LIMIT 0")
        rows = self.spark.read.schema(_COLUMNS).parquet(*map(self.checkpoint.rows, batches))
        return rows.where(f"source = {list(self.job.topics).index(source)}")

    def is_sound(self, source: str) -> str:
        """A value that does not fit its declared type is read as null, and would match another."""
        if not (declared := declared_schema(self.job, source)):
            return f"({_IS_OBJECT})"
        schema = sql.literal(declared.add(MALFORMED, t.StringType()).json())
        parsed = f"from_json(value, {schema}, map('columnNameOfCorruptRecord', '{MALFORMED}'))"
        return f"({_IS_OBJECT} AND {parsed}.{MALFORMED} IS NULL)"

    def _survey(self, source: str, batch: int) -> tuple[t.StructType, dict[int, Tally]]:
        rows, schema, is_malformed = self.read(source, [batch]), t.StructType(), "false"
        if self.job.topics[source].value == "json":
            # Only a batch that may hold broken messages is parsed again to count them.
            is_malformed = "NOT startswith(value, '{')"
            if not (declared := self.job.sources[source].columns):
                reader = self.spark.read.option("columnNameOfCorruptRecord", MALFORMED)
                texts = rows.where("value RLIKE '^\\\\s*[{]'").select("value")
                schema = reader.option("dropFieldIfAllNull", True).json(texts).schema
            is_doubtful = str(bool(declared) or MALFORMED in schema.names)
            is_malformed = f"({is_doubtful} OR {is_malformed}) AND NOT {self.is_sound(source)}"
        kinds = {
            "tombstones": "value IS NULL",
            "malformed": f"value IS NOT NULL AND {is_malformed}",
            "mistimed": "mistimed",
        }
        counts = (functions.expr(f"count_if({test})").alias(kind) for kind, test in kinds.items())
        counted = rows.groupBy("number").agg(*counts).collect()
        fields = [field for field in schema if field.name != MALFORMED]
        return t.StructType(fields), {row.number: Tally(**row.asDict()) for row in counted}


@dataclass(frozen=True)
class TopicReader:
    """A tombstone is no row. Broken JSON is a row of nulls, unless it is to be left out."""

    workspace: Workspace
    lake: Lake
    name: str
    segments: Sequence[Segment]
    schema: t.StructType
    first: int
    """The number of the workspace's first window."""
    skips_malformed: bool = False

    def shape(self, window: int) -> Hashable:
        return None

    def table(self, windows: Sequence[int]) -> Table:
        numbers, label = [self.first + window for window in windows], f"source {self.name!r}"
        low, high = min(numbers), max(numbers)
        segments = [s for s in self.segments if s.first <= high and s.last >= low]
        view = self.workspace.view(self.lake.read(self.name, [s.batch for s in segments]))
        tests = ["value IS NOT NULL", f"number BETWEEN {low} AND {high}"]
        if len(numbers) <= high - low:
            tests.append(sql.is_in("number", numbers))
        keys = [f"int(number - {self.first}) AS {WINDOW}"] if len(windows) > 1 else []
        if self.workspace.job.topics[self.name].value == "text":
            rows = sql.select(["value", *keys], view, sql.all_of(tests))
            return Table(label, t.StructType().add("value", t.StringType()), rows, bool(keys))
        text = "value"
        if any(segment.has_malformed for segment in segments):
            if not self.schema:
                raise MeasureError(f"{label} has had no JSON object yet")
            is_sound = self.lake.is_sound(self.name)
            text = f"if({is_sound}, value, NULL)"
            tests += [is_sound] * self.skips_malformed
        if not self.schema:
            raise NoDataError(Status.EMPTY, f"{label} has no rows")
        parsed = f"from_json({text}, {sql.literal(self.schema.json())}) AS __parsed"
        rows = sql.select([parsed, *keys], view, sql.all_of(tests))
        rows = sql.select(["__parsed.*", *([WINDOW] if keys else [])], rows)
        return Table(label, self.schema, rows, bool(keys))
