"""Gives some windows of the kept messages to the batch planner."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing

from pyspark.sql import types as t

from griffin_airflow.engine.planner import measure_batch
from griffin_airflow.engine.sources.readers import open_readers
from griffin_airflow.engine.streaming.lake import Lake, TopicReader
from griffin_airflow.engine.streaming.ranges import RangedCohort, ranged
from griffin_airflow.engine.streaming.schemas import declared_schema, with_awaited
from griffin_airflow.engine.streaming.state import State
from griffin_airflow.engine.workspace import Connections, Workspace
from griffin_airflow.metrics.results import Measurement


def measure_windows(
    lake: Lake, state: State, numbers: Sequence[int], connections: Connections
) -> dict[int, list[Measurement]]:
    """`numbers` ascend, and lie close together."""
    spark, (job, targets) = lake.spark, ranged(lake.job)
    assert job.stream
    first = numbers[0] - max((reach.before for reach in targets.values()), default=0)
    last = numbers[-1] + max((reach.after for reach in targets.values()), default=0)
    windows = [job.stream.numbered(number) for number in range(first, last + 1)]
    is_local = str(spark.sparkContext.master).startswith("local")
    with closing(Workspace(spark, job, windows, connections, is_local)) as workspace:
        readers = open_readers(workspace)
        for name, schema in _schemas(lake, state).items():
            segments = [segment for segment in state.segments if segment.source == name]
            readers[name] = TopicReader(workspace, lake, name, segments, schema, first)
        cohort = RangedCohort(workspace, readers, [number - first for number in numbers], targets)
        found = defaultdict(list)
        for measurement in measure_batch(workspace, spark.sparkContext.applicationId, [cohort]):
            found[job.stream.number_at(measurement.window.start)].append(measurement)
        return found


def _schemas(lake: Lake, state: State) -> dict[str, t.StructType]:
    declared = {
        name: schema for name in lake.job.topics if (schema := declared_schema(lake.job, name))
    }
    seen = {name: t.StructType.fromJson(schema) for name, schema in state.schemas.items()}
    return with_awaited(lake.job, seen | declared) | declared
