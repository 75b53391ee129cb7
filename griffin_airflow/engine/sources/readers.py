"""Picks each source's reader."""

from collections.abc import Hashable, Sequence
from functools import cache, partial

from griffin_airflow.engine.sources.base import Reader, missing
from griffin_airflow.engine.sources.catalog import CatalogReader
from griffin_airflow.engine.sources.files import FILE_FORMATS, FileReader
from griffin_airflow.engine.sources.listing import list_files
from griffin_airflow.engine.tables import Table
from griffin_airflow.engine.workspace import Workspace, attempt_each
from griffin_airflow.errors import GriffinError, MeasureError
from griffin_airflow.jobs.locations import done_files
from griffin_airflow.jobs.sources import Source


class _AfterDoneFiles:
    """Until its done-files are there, a window is missing."""

    def __init__(self, workspace: Workspace, name: str, source: Source, reader: Reader) -> None:
        self._workspace, self._name, self._source, self._reader = workspace, name, source, reader
        self._list = cache(partial(list_files, workspace.spark))

    def shape(self, window: int) -> Hashable:
        shape, source = self._reader.shape(window), self._source
        absent = [
            shown
            for time in source.partition_times(
                self._workspace.windows[window], self._workspace.job.zone
            )
            for shown, glob in zip(
                done_files(source, time), done_files(source, time, as_glob=True), strict=True
            )
            if self._list(glob) is None
        ]
        if absent:
            raise missing(self._name, absent)
        return shape

    def table(self, windows: Sequence[int]) -> Table:
        return self._reader.table(windows)


def open_readers(workspace: Workspace) -> dict[str, Reader | GriffinError]:
    """A source that is a query over the others needs none, and a stream brings its own."""
    sources = {name: source for name, source in workspace.job.sources.items() if not source.kafka}

    def open_reader(name: str) -> Reader:
        source = sources[name]
        is_files = source.path and source.file_format in FILE_FORMATS
        reader: Reader = (FileReader if is_files else CatalogReader)(workspace, name, source)
        return _AfterDoneFiles(workspace, name, source, reader) if source.done_file else reader

    stored = [name for name, source in sources.items() if source.jdbc or not source.query]
    return {
        name: MeasureError(f"source {name!r}: {found}") if isinstance(found, Exception) else found
        for name, found in attempt_each(open_reader, stored).items()
    }
