"""The place where Spark leaves each batch of measurements until the worker has stored it."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import fsspec  # type: ignore[import-untyped]
from airflow.sdk import Context

from griffin_airflow import settings
from griffin_airflow.engine.batch_files import SUFFIX, decode
from griffin_airflow.errors import InputError, MeasureError
from griffin_airflow.jobs.job import Job
from griffin_airflow.metrics.results import Measurement

log = logging.getLogger("airflow.task")


def file_system(uri: str) -> tuple[Any, str]:
    """The worker's way to a Hadoop URI, and the path there."""
    try:
        uri = uri.replace("abfss://", "abfs://", 1)
        system, path = fsspec.url_to_fs(uri, use_listings_cache=False)
    except (ImportError, ValueError, OSError) as error:
        raise InputError(f"{uri}: cannot be opened from Airflow: {error}") from None
    return system, path


def staging_root(job: Job) -> str:
    root = job.spark.staging or settings.option("staging") or settings.griffin_home() / "staging"
    return str(root).rstrip("/")


class Staging:
    """A folder for one task, in which each try writes to a subfolder of its own."""

    def __init__(self, folder: str, series: str, try_number: int) -> None:
        self._files, self._path = file_system(folder)
        self._series, self._try = series, f"{series}-{try_number:05}"
        self._seen: set[str] = set()
        self.uri = f"{folder if '://' in folder else self._path}/{self._try}"
        self.poll_seconds = 5 if "://" in folder else 0.25

    def kept_batches(self) -> Iterator[list[Measurement]]:
        """What earlier tries of this series measured, the latest first."""
        return self._unseen(f"{self._series}-", latest_first=True)

    def new_batches(self) -> Iterator[list[Measurement]]:
        return self._unseen(f"{self._try}/")

    def clear(self) -> None:
        try:
            if self._files.exists(self._path):
                self._files.rm(self._path, recursive=True)
        except OSError as error:
            raise MeasureError(f"staging at {self._path} cannot be cleared: {error}") from None

    def _unseen(self, prefix: str, *, latest_first: bool = False) -> Iterator[list[Measurement]]:
        try:
            start, listed = f"{self._path}/{prefix}", self._files.find(self._path)
            found = {path for path in listed if path.startswith(start) and path.endswith(SUFFIX)}
            for path in sorted(found - self._seen, reverse=latest_first):
                self._seen.add(path)
                yield decode(self._files.cat_file(path), path)
        except OSError as error:
            raise MeasureError(f"staging at {self._path} cannot be read: {error}") from None


@contextmanager
def task_staging(context: Context, job: Job) -> Iterator[Staging]:
    """Kept for as long as a retry may follow."""
    ti = context["ti"]
    folder = f"{staging_root(job)}/{_digest(ti.dag_id, ti.task_id, ti.run_id, ti.map_index)}"
    # Clearing a task raises its max_tries, and so starts a new series, as does a changed job.
    staging = Staging(folder, _digest(ti.max_tries, job.model_dump_json()), ti.try_number)
    if ti.try_number <= 1:  # A deleted run of the same name may have left something.
        staging.clear()
    is_needed = ti.try_number <= ti.max_tries
    try:
        yield staging
        is_needed = False
    finally:
        try:
            if not is_needed:
                staging.clear()
        except MeasureError as error:
            log.warning("%s", error)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
