"""Finds the files of just the partitions that are needed, through Spark's own file systems."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from griffin_airflow.engine.workspace import Workspace
from griffin_airflow.jobs.locations import partition_folder
from griffin_airflow.jobs.partitions import any_of, fill_path, spellings
from griffin_airflow.jobs.sources import Source

GLOB_CHARACTERS = re.compile(r"[*?\[\]{}\\]")


@dataclass(frozen=True)
class Partition:
    """One folder, file or glob that a window reads."""

    root: str
    folder: str
    """Below the root, as a glob of all its spellings. Empty with no partition columns."""
    values: tuple[tuple[str, ...], ...]
    """Each spelling of its partition columns' values."""
    label: str

    @property
    def glob(self) -> str:
        return posixpath.join(self.root, self.folder) if self.folder else self.root


def partitions_at(source: Source, local_time: datetime) -> list[Partition]:
    patterns = source.partition_columns.values()
    values = tuple(product(*(spellings(pattern, local_time) for pattern in patterns)))
    folder = partition_folder(source, local_time, as_glob=True)
    shown = partition_folder(source, local_time)
    return [
        Partition(
            fill_path(path, local_time, as_glob=True),
            folder,
            values,
            posixpath.join(fill_path(path, local_time), shown).rstrip("/"),
        )
        for path in source.path
    ]


def list_files(spark: SparkSession, glob: str) -> list[str] | None:
    """The data files at or below a path, as URIs; None if nothing is there at all."""
    try:
        return spark.read.format("binaryFile").load(glob, recursiveFileLookup=True).inputFiles()
    except AnalysisException as error:
        if "PATH_NOT_FOUND" not in str(error):
            raise
        return None


def files_by_partition(
    spark: SparkSession, columns: Sequence[str], partitions: Sequence[Partition]
) -> dict[Partition, list[str] | None]:
    """One listing for partitions that share a root; only those with no files cost another."""
    if not columns:
        return {partition: list_files(spark, partition.glob) for partition in partitions}
    glob = posixpath.join(partitions[0].root, any_of(p.folder for p in partitions))
    in_path = re.compile(".*" + "".join(f"/{re.escape(c)}=([^/]+)" for c in columns) + "/")
    owner = {values: partition for partition in partitions for values in partition.values}
    found: dict[Partition, list[str] | None] = dict.fromkeys(partitions)
    if (listed := list_files(spark, glob)) is None:
        return found
    files: dict[Partition, list[str]] = {}
    for file in listed:
        if values := in_path.match(unquote(file)):
            files.setdefault(owner[tuple(map(unquote, values.groups()))], []).append(file)
    return {p: files.get(p) or list_files(spark, p.glob) for p in partitions}


def exactly(files: Iterable[str]) -> list[str]:
    """Listed files, as paths that Spark will not read as globs."""
    return [GLOB_CHARACTERS.sub(r"\\\g<0>", unquote(file)) for file in files]


def shown(file: str) -> str:
    """A listed file, as a message names it."""
    return re.sub("^file:(//)?", "", unquote(file))


def local_path(workspace: Workspace, file: str) -> Path | None:
    uri = urlsplit(file)
    return Path(unquote(uri.path)) if workspace.is_local and uri.scheme == "file" else None
