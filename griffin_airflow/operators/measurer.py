"""Runs Spark beside the task, and hands over each batch as it appears in staging."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from threading import Thread

from griffin_airflow.hooks.spark import Application
from griffin_airflow.hooks.staging import Staging
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.results import Measurement, Status
from griffin_airflow.metrics.stores.base import Store

log = logging.getLogger("airflow.task")


class StagedMeasurer:
    def __init__(self, job: Job, application: Application, staging: Staging, store: Store) -> None:
        self._job, self._application, self._staging, self._store = job, application, staging, store
        self._running: Future[None] | None = None

    def __call__(self, windows: Sequence[Window]) -> Iterator[list[Measurement]]:
        unmeasured = dict.fromkeys(windows)
        for batch in self._staging.kept_batches():
            if kept := self._still_good([m for m in batch if m.window in unmeasured]):
                log.info("Storing %d results that an earlier try measured", len(kept))
                yield kept
                for measurement in kept:
                    unmeasured.pop(measurement.window, None)
        if unmeasured:
            yield from self._measure(list(unmeasured))

    def close(self) -> None:
        """Spark does not outlive the task, however that ends."""
        if self._running and not self._running.done():
            self._application.kill()

    def _still_good(self, batch: list[Measurement]) -> list[Measurement]:
        """Without the windows that failed, or that another run has measured since."""
        measured_at = {(m.measure, m.window): m.measured_at for m in batch}
        stored = self._store.read(self._job.name, sorted({m.window for m in batch}))
        spoilt = {m.window for m in batch if m.problem is Status.ERROR} | {
            result.window
            for result in stored
            if result.measured_at
            > measured_at.get((result.measure, result.window), result.measured_at)
        }
        return [m for m in batch if m.window not in spoilt]

    def _measure(self, windows: Sequence[Window]) -> Iterator[list[Measurement]]:
        running: Future[None] = Future()

        def run() -> None:
            try:
                self._application.measure(windows, self._staging.uri)
                running.set_result(None)
            except Exception as error:
                running.set_exception(error)

        self._running = running
        # A daemon, unlike a pool's thread, cannot hold up a task that has timed out.
        Thread(target=run, name="spark", daemon=True).start()
        has_ended = False
        while not has_ended:
            has_ended = bool(wait([running], timeout=self._staging.poll_seconds).done)
            yield from self._staging.new_batches()
        running.result()
