"""Keeps two runs on one machine from sharing a checkpoint."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256

from griffin_airflow import settings
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.job import Job


@contextmanager
def own_checkpoint(job: Job) -> Iterator[str]:
    """The job's checkpoint folder. The lock goes with the process, however that ends."""
    assert job.stream
    root = job.stream.checkpoint or f"file://{settings.griffin_home()}/checkpoints"
    folder, locks = f"{root.rstrip('/')}/{job.name}", settings.griffin_home() / "locks"
    locks.mkdir(parents=True, exist_ok=True)
    with (locks / sha256(folder.encode()).hexdigest()[:20]).open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise MeasureError(f"{job.where}: another run is using {folder}") from None
        yield folder
