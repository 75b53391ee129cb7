"""One round: take what has arrived, measure, report, and only then commit."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import groupby

from pyspark.sql import DataFrame, SparkSession

from griffin_airflow.engine.failures import SPARK_FAILURES, describe
from griffin_airflow.engine.measuring import measure
from griffin_airflow.engine.streaming.brokers import find_topics, messages
from griffin_airflow.engine.streaming.checkpoint import Checkpoint
from griffin_airflow.engine.streaming.lake import Lake
from griffin_airflow.engine.streaming.ledger import Ledger
from griffin_airflow.engine.streaming.remeasuring import measure_windows
from griffin_airflow.engine.workspace import Connections
from griffin_airflow.errors import GriffinError, MeasureError
from griffin_airflow.jobs.job import WINDOWS_PER_BATCH, Job
from griffin_airflow.metrics.results import Measurement
from griffin_airflow.metrics.rounds import Update

_DATA_LOSS = re.compile(
    r"KAFKA_DATA_LOSS|OffsetOutOfRange|Some data may have been lost|[Dd]ata may have been missed"
    r"|KAFKA_START_OFFSET_DOES_NOT_MATCH|_OFFSET_GREATER_THAN_|LOST_TOPIC_PARTITIONS"
)


class Rounds:
    """`report` returns only once the update is durable. If it raises, the round is repeated."""

    def __init__(
        self,
        spark: SparkSession,
        job: Job,
        folder: str,
        connections: Connections,
        report: Callable[[Update], object],
    ) -> None:
        self._spark, self._job, self._connections, self._report = spark, job, connections, report
        self._folder = folder
        list(measure(spark, job, []))  # With no windows, it only sets the session up.
        spark.conf.set("spark.sql.streaming.minBatchesToRetain", "2")
        with self._plain_errors():
            self._checkpoint = Checkpoint(spark, job, folder)
        self._lake = Lake(spark, job, self._checkpoint)

    def run(self, now: datetime | None = None) -> None:
        """Reads every topic to the end that it has `now`."""
        with self._plain_errors():
            topic_ids = find_topics(self._spark, self._job, self._connections)
            ledger = Ledger(self._job, self._checkpoint.load(topic_ids))
            self._take_all(ledger, now or datetime.now(UTC))

    def _take_all(self, ledger: Ledger, now: datetime) -> None:
        planned_before, failures = self._checkpoint.last_planned_batch(), []

        def take(batch: DataFrame, number: int) -> None:
            if number <= ledger.state.batch:  # Killed between our commit and Spark's.
                return
            try:
                ledger.note(self._lake.add(batch, number, ledger.state, now))
                ledger.state.batch = number
                # A batch that an earlier run planned stops short of the topics' ends.
                self._finish(ledger, now if number > planned_before else None)
            except Exception as error:
                failures.append(error)
                raise

        writer = messages(self._spark, self._job, self._connections).writeStream.foreachBatch(take)
        query = writer.trigger(availableNow=True).start(checkpointLocation=self._checkpoint.offsets)
        try:
            query.awaitTermination()
        except SPARK_FAILURES as error:
            raise (failures[0] if failures else error) from None
        finally:
            query.stop()
            self._spark.streams.resetTerminated()
        if ledger.state.batch <= planned_before:
            self._finish(ledger, now)

    def _finish(self, ledger: Ledger, read_until: datetime | None) -> None:
        if read_until:
            ledger.seal(read_until)
        numbers = sorted(ledger.state.windows)
        for _, together in groupby(numbers, lambda n: (n - numbers[0]) // WINDOWS_PER_BATCH):
            if (update := self._update(ledger, list(together))) != Update():
                self._report(update)
        ledger.drop_unreachable_segments()
        self._checkpoint.save(ledger.state)

    def _update(self, ledger: Ledger, numbers: list[int]) -> Update:
        stale = list(filter(ledger.needs_spark, numbers))
        fresh = measure_windows(self._lake, ledger.state, stale, self._connections) if stale else {}
        revised: list[Measurement] = []
        settled: list[Measurement] = []
        for number in numbers:
            has_changed, measurements = ledger.update(number, fresh.get(number))
            (revised if has_changed else settled).extend(measurements)
        return Update(revised=tuple(revised), settled=tuple(settled))

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except GriffinError:
            raise
        except SPARK_FAILURES as error:
            cause, text = describe(error), str(error)
            if _DATA_LOSS.search(text):
                topics = [topic for kafka in self._job.topics.values() for topic in kafka.topics]
                named = [topic for topic in topics if re.search(rf"{re.escape(topic)}-\d", text)]
                cause = (
                    f"Kafka has deleted messages of {', '.join(named or topics)} that were not "
                    f"yet measured; to go on without them, remove {self._folder}"
                )
            raise MeasureError(f"{self._job.where}: {cause}") from None
