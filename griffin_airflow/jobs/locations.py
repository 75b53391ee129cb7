"""The paths that a source reads at one partition time."""

import posixpath
import re
from datetime import datetime
from urllib.parse import quote

from griffin_airflow.jobs.partitions import any_of, fill_path, spellings
from griffin_airflow.jobs.sources import Source


def is_absolute(path: str) -> bool:
    return bool(re.match(r"/|[A-Za-z][\w+.-]*:/", path))


def partition_folder(source: Source, local_time: datetime, *, as_glob: bool = False) -> str:
    """Such as `dt=20170605/hour=15`. Hive's escapes apply, so a colon is `%3A`."""
    levels = []
    for column, pattern in source.partition_columns.items():
        values = [quote(value, safe=" +") for value in spellings(pattern, local_time)]
        levels.append(f"{column}={any_of(values) if as_glob else values[0]}")
    return "/".join(levels)


def data_paths(source: Source, local_time: datetime, *, as_glob: bool = False) -> list[str]:
    folder = partition_folder(source, local_time, as_glob=as_glob)
    roots = [fill_path(path, local_time, as_glob=as_glob) for path in source.path]
    return [posixpath.join(root, folder) if folder else root for root in roots]


def done_files(source: Source, local_time: datetime, *, as_glob: bool = False) -> list[str]:
    """A relative done-file lies in each folder that is read."""
    names = [fill_path(name, local_time, as_glob=as_glob) for name in source.done_file]
    folders = data_paths(source, local_time, as_glob=as_glob)
    inside = [posixpath.join(f, name) for f in folders for name in names if not is_absolute(name)]
    return inside + [name for name in names if is_absolute(name)]


def describe(source: Source, local_time: datetime) -> str:
    if source.path:
        return ", ".join(data_paths(source, local_time))
    return f"{source.table or 'the query'} {partition_folder(source, local_time)}".strip()
