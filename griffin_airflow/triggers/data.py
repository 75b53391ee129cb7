"""Waits for a window's partitions and done-files."""

import asyncio
import re
import time
from collections.abc import Iterator, Sequence
from typing import Self

from griffin_airflow.errors import MeasureError
from griffin_airflow.hooks.staging import file_system
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.locations import data_paths, done_files
from griffin_airflow.jobs.schedule import Wait
from griffin_airflow.jobs.windows import Window
from griffin_airflow.triggers.polling import PollingTrigger


class DataTrigger(PollingTrigger):
    @classmethod
    def of(cls, job: Job, windows: Sequence[Window], wait: Wait) -> Self:
        """A source is ready when its done-files are there or, with none, when it has files."""
        markers, data = set(), set()
        for source in job.sources.values():
            for moment in {t for w in windows for t in source.partition_times(w, job.zone)}:
                markers |= set(done_files(source, moment, as_glob=True))
                if not source.done_file and not source.skip_absent_paths:
                    data |= set(data_paths(source, moment, as_glob=True))
        question = {"done_files": sorted(markers), "data": sorted(data)}
        deadline = time.time() + wait.timeout.total_seconds()
        return cls(question, wait.interval.total_seconds(), deadline)

    def first_absent(self) -> str | None:
        for kind, globs in self.question.items():
            for glob in globs:
                if not any(_has_landed(one, is_data=kind == "data") for one in _spelt_out(glob)):
                    return str(glob)
        return None

    async def is_answered(self) -> bool:
        return not await asyncio.to_thread(self.first_absent)


def _spelt_out(glob: str) -> Iterator[str]:
    """Hadoop's globs have `{05,5}`, and fsspec's do not."""
    if not (choice := re.search(r"\{([^{}]*)\}", glob)):
        yield glob
        return
    for option in choice[1].split(","):
        yield from _spelt_out(glob[: choice.start()] + option + glob[choice.end() :])


def _has_landed(glob: str, *, is_data: bool) -> bool:
    files, pattern = file_system(glob)
    try:
        matches = files.glob(pattern)
        if not is_data:
            return bool(matches)
        below = [name.removeprefix(match) for match in matches for name in files.find(match)]
    except OSError as error:
        raise MeasureError(f"{glob} cannot be listed: {error}") from None
    # Hadoop's writers work in `_temporary`, and hide unfinished files behind a dot.
    is_written = any(not re.search(r"/(\.|_(?!SUCCESS))", name) for name in below)
    return is_written and not any("/_temporary/" in name for name in below)
