"""`griffin run` for a streaming job."""

import os
import signal
import time
from collections import Counter

import typer

from griffin_airflow.cli import output
from griffin_airflow.errors import InputError
from griffin_airflow.hooks.sources import sink_logins, source_connections
from griffin_airflow.hooks.store import open_store
from griffin_airflow.hooks.stream_lock import own_checkpoint
from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.results import Status
from griffin_airflow.metrics.rounds import Update, store_update


def follow(
    job: Job, store_id: str | None, *, once: bool, as_json: bool, verbose: bool
) -> Counter[Status]:
    """Prints each round until it is stopped. With `once`, gives the statuses of its one round."""
    from griffin_airflow.engine.session import spark_session
    from griffin_airflow.engine.streaming.rounds import Rounds

    assert job.stream
    if os.environ.get("SPARK_REMOTE"):
        raise InputError(
            f"{job.where}: streaming does not run on Spark Connect; unset SPARK_REMOTE"
        )
    connections, logins = source_connections(job, streaming=True), sink_logins(job)
    statuses: Counter[Status] = Counter()

    def report(update: Update) -> None:
        results = store_update(job, update, store, logins)
        shown = results[: len(update.revised)]
        shown += [r for r in results[len(shown) :] if r.status is not Status.EMPTY]
        # A provisional miss may yet be matched.
        statuses.update(r.status for r in shown if not r.provisional or r.status is Status.ERROR)
        (output.print_json if as_json else output.print_results)(job, shown)

    with (
        own_checkpoint(job) as folder,
        open_store(store_id or job.store) as store,
        spark_session(job, connections, verbose=verbose) as spark,
    ):
        rounds = Rounds(spark, job, folder, connections, report)
        if once:
            rounds.run()
            return statuses or Counter([Status.EMPTY])
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, _leave)
        typer.echo(f"Following {job.name}. Stop it with Ctrl-C.", err=True)
        while True:
            due = time.monotonic() + job.stream.every.total_seconds()
            rounds.run()
            time.sleep(max(due - time.monotonic(), 0))


def _leave(*_: object) -> None:
    """At once: a round may end at any point, and Spark follows when our pipe to it closes."""
    os._exit(0)
