"""Finds the files of just the partitions that are needed, through Spark's own file systems."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from griffin_airflow.engine.workspace import Workspace, attempt_each, unwrap
from griffin_airflow.jobs.locations import partition_folder
from griffin_airflow.jobs.partitions import any_of, fill_path, spellings
from griffin_airflow.jobs.sources import Source

GLOB_CHARACTERS = re.compile(r"[*?\[\]{}\\]")
_MANY_FILES = 200
_TINY_BYTES = 200_000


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
    """As few listings as will do. Only partitions in which they find no files cost another."""
    if columns:
        by_root: dict[str, list[Partition]] = defaultdict(list)
        for partition in partitions:
            by_root[partition.root].append(partition)
        listings = attempt_each(lambda root: _in_folders(spark, columns, by_root[root]), by_root)
        found = {p: files for listed in listings.values() for p, files in unwrap(listed).items()}
    else:
        found = _in_roots(spark, partitions)
    others = attempt_each(lambda p: list_files(spark, p.glob), set(partitions) - found.keys())
    return {p: found[p] if p in found else unwrap(others[p]) for p in partitions}


def _in_folders(
    spark: SparkSession, columns: Sequence[str], partitions: Sequence[Partition]
) -> dict[Partition, list[str] | None]:
    glob = posixpath.join(partitions[0].root, any_of(p.folder for p in partitions))
    if (listed := list_files(spark, glob)) is None:
        return dict.fromkeys(partitions)
    in_path = re.compile(".*" + "".join(f"/{re.escape(c)}=([^/]+)" for c in columns) + "/")
    owner = {values: partition for partition in partitions for values in partition.values}
    files = defaultdict(list)
    for file in listed:
        if values := in_path.match(unquote(file)):
            files[owner[tuple(map(unquote, values.groups()))]].append(file)
    return dict(files)


def _in_roots(
    spark: SparkSession, partitions: Sequence[Partition]
) -> dict[Partition, list[str] | None]:
    """For paths with a date pattern and no glob of the user's, below one folder."""
    owner = {_unpadded(path_of(p.label)): p for p in partitions}
    shared = posixpath.commonprefix([p.root.partition("{")[0] for p in partitions])
    parent = shared[: shared.rfind("/") + 1]
    is_plain = not any(GLOB_CHARACTERS.search(p.label) or "," in p.label for p in partitions)
    if not (is_plain and 1 < len(partitions) == len(owner) and path_of(parent).strip("/")):
        return {}
    glob = parent + any_of(p.root.removeprefix(parent) for p in partitions)
    files = defaultdict(list)
    for file in list_files(spark, glob) or ():
        path = _unpadded(path_of(unquote(file)))
        for place in owner.keys() & {path, *path.parents}:
            files[owner[place]].append(file)
    return dict(files)


def _unpadded(path: str) -> PurePosixPath:
    return PurePosixPath(re.sub(r"=0(\d)\b", r"=\1", path))


def path_of(uri: str) -> str:
    return re.sub(r"^\w+:(//[^/]*)?", "", uri)


def are_many_and_tiny(spark: SparkSession, files: Sequence[str]) -> bool:
    """Whether opening these files costs more than reading all of them, going by a sample."""
    if len(files) < _MANY_FILES:
        return False
    sample = spark.read.format("binaryFile").load(exactly(files[:: len(files) // 20]))
    return (sample.selectExpr("avg(length)").collect()[0][0] or 0) < _TINY_BYTES


def exactly(files: Iterable[str]) -> list[str]:
    """Listed files, as paths that Spark will not read as globs."""
    return [GLOB_CHARACTERS.sub(r"\\\g<0>", unquote(file)) for file in files]


def as_metadata(file: str) -> str:
    """A listed file, as Spark's `_metadata.file_path` spells it."""
    return re.sub(r"^([^/]+):///", r"\1:/", file)


def shown(file: str) -> str:
    """A listed file, as a message names it."""
    return re.sub("^file:(//)?", "", unquote(file))


def local_path(workspace: Workspace, file: str) -> Path | None:
    uri = urlsplit(file)
    return Path(unquote(uri.path)) if workspace.is_local and uri.scheme == "file" else None
