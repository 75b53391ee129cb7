"""A source of Parquet, ORC, Avro, CSV, JSON or text files."""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import takewhile
from operator import or_
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from pyspark.sql import DataFrame
from pyspark.sql import types as t

from griffin_airflow.engine import sql
from griffin_airflow.engine.failures import ExecutionError, NoDataError
from griffin_airflow.engine.sources.base import Values, in_partitions, missing, with_windows
from griffin_airflow.engine.sources.delimited import delimited
from griffin_airflow.engine.sources.layouts import MALFORMED, Layout, self_describing
from griffin_airflow.engine.sources.listing import (
    GLOB_CHARACTERS,
    Partition,
    are_many_and_tiny,
    as_metadata,
    exactly,
    files_by_partition,
    partitions_at,
    path_of,
)
from griffin_airflow.engine.sources.survey import Findings, number_type, survey
from griffin_airflow.engine.tables import TMST, WINDOW, Table
from griffin_airflow.engine.workspace import Workspace, attempt, attempt_each, unwrap
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.sources import Source
from griffin_airflow.metrics.results import Status

FILE_FORMATS = ("parquet", "orc", "avro", "csv", "tsv", "json", "text")
_PATH = "__path"
_FEW_FILES = 32


class PieceKey(NamedTuple):
    root: str | None
    """None for files from many roots, whose rows are told apart by their file's path."""
    layout: Layout
    folder_columns: tuple[str, ...] = ()
    """The `name` of each `name=value` folder below the root; empty text for any other folder."""
    alone: Partition | None = None


@dataclass(frozen=True)
class Piece:
    """Files of one layout, which Spark reads in one scan."""

    view: str
    schema: t.StructType
    columns: Sequence[str]
    """What tells its partitions apart."""
    values: Mapping[Partition, Sequence[Values]]
    findings: dict[Values, Findings]

    def rows(self, wanted: Mapping[int, Sequence[Values]], *, tag: bool) -> str:
        held = {values for listed in self.values.values() for values in listed}
        rows = self.view
        if held.difference(*wanted.values()):
            rows = in_partitions(rows, self.columns, wanted)
        # A path is long, and Spark joins much faster on its hash.
        key = "xxhash64({})" if self.columns == [_PATH] else "{}"
        return with_windows(rows, self.columns, wanted, key) if tag else rows


class FileReader:
    def __init__(self, workspace: Workspace, name: str, source: Source) -> None:
        self._workspace, self._name, self._source = workspace, name, source
        self._columns = list(source.partition_columns)
        self._partitions = [
            [
                partition
                for local_time in source.partition_times(window, workspace.job.zone)
                for partition in partitions_at(source, local_time)
            ]
            for window in workspace.windows
        ]
        distinct = dict.fromkeys(p for partitions in self._partitions for p in partitions)
        self._files = files_by_partition(workspace.spark, self._columns, list(distinct))
        sort = delimited if source.file_format in ("csv", "tsv") else self_describing
        self._layouts = sort(workspace, source, {p: f for p, f in self._files.items() if f})
        members: dict[PieceKey, dict[Partition, list[str]]] = defaultdict(dict)
        self._keys: dict[Partition, dict[PieceKey, None]] = defaultdict(dict)
        for partition, layouts in self._layouts.items():
            for layout, files in layouts.items() if isinstance(layouts, dict) else ():
                for file in files:
                    key = self._key(partition, layout, file)
                    members[key].setdefault(partition, []).append(file)
                    self._keys[partition][key] = None
        self._pieces = attempt_each(lambda key: self._read(key, members[key]), members)
        for key, held in members.items():
            if isinstance(self._pieces[key], ExecutionError) and len(held) > 1:
                self._read_apart(key, held)

    def _read_apart(self, key: PieceKey, members: dict[Partition, list[str]]) -> None:
        """One damaged file must not fail the partitions around it."""
        for partition, files in members.items():
            alone = key._replace(alone=partition)
            self._pieces[alone] = attempt(partial(self._read, alone, {partition: files}))
            del self._keys[partition][key]
            self._keys[partition][alone] = None

    def _key(self, partition: Partition, layout: Layout, file: str) -> PieceKey:
        """With a pattern in its path each window has its own root, but need not have a scan."""
        has_many_roots = not self._columns and len(self._files) > len(self._source.path)
        is_small = len(self._files[partition] or ()) <= _FEW_FILES
        if has_many_roots and is_small and "=" not in _folders_below(partition.root, file):
            return PieceKey(None, layout)
        return PieceKey(partition.root, layout, _folder_columns(partition.root, file))

    def _read(self, key: PieceKey, members: dict[Partition, list[str]]) -> Piece:
        layout = key.layout
        # A window's partition columns come from the folders, even where files repeat them.
        is_positional, from_folders = layout.format == "csv", {c.lower() for c in self._columns}
        fields = [f for f in layout.schema if is_positional or f.name.lower() not in from_folders]
        if layout.is_parsed_text:
            fields.append(t.StructField(MALFORMED, t.StringType()))
        # Whole folders where Spark would find just these files in them, else file by file.
        paths: list[str] = []
        for partition, files in members.items():
            is_whole = len(files) == len(self._files[partition] or ()) and all(key.folder_columns)
            paths += [partition.glob] if is_whole and key.root else exactly(files)
        options = dict(layout.options)
        if key.root and (
            self._columns or (any(key.folder_columns) and _base(key.root) == key.root)
        ):
            options["basePath"] = _base(key.root)
        reader = self._workspace.spark.read.format(layout.format).options(**options)
        frame = reader.schema(t.StructType(fields)).load(list(dict.fromkeys(paths)))
        schema = t.StructType([field for field in frame.schema if field.name != MALFORMED])
        columns = list(map(sql.name, self._columns))
        values: dict[Partition, Sequence[Values]] = {p: p.values for p in members}
        if not key.root:
            frame, columns = frame.selectExpr("*", f"_metadata.file_path AS {_PATH}"), [_PATH]
            values = {p: [(as_metadata(file),) for file in files] for p, files in members.items()}
        if layout.is_parsed_text:
            rows, findings = survey(self._workspace, self._source, layout, frame, columns)
        else:
            every_file = [file for files in members.values() for file in files]
            rows, findings = self._view(frame, every_file), {}
        return Piece(rows, schema, columns, values, findings)

    def _view(self, frame: DataFrame, files: Sequence[str]) -> str:
        if not are_many_and_tiny(self._workspace.spark, files):
            return self._workspace.view(frame)
        frame = self._workspace.in_few_tasks(frame)
        view = self._workspace.view(frame, cache=True)
        frame.count()  # Now, so that a damaged file is found while partitions can still part.
        return view

    def _members(self, window: int) -> list[tuple[PieceKey, Partition]]:
        partitions = self._partitions[window]
        absent = [p.label for p in partitions if self._files[p] is None]
        if absent and (not self._source.skip_absent_paths or len(absent) == len(partitions)):
            raise missing(self._name, absent)
        for partition in partitions:
            unwrap(self._layouts.get(partition, {}))
        members = [(key, p) for p in partitions for key in self._keys.get(p, ())]
        if not members:
            where = ", ".join(partition.label for partition in partitions[:3])
            raise NoDataError(Status.EMPTY, f"source {self._name!r} has no data in {where}")
        return members

    def _number_types(self, window: int) -> dict[str, str]:
        findings = [
            found
            for key, partition in self._members(window)
            for values in unwrap(self._pieces[key]).values[partition]
            if (found := unwrap(self._pieces[key]).findings.get(values))
        ]
        kinds = defaultdict(list)
        for found in findings:
            if found.problem:
                raise MeasureError(found.problem)
            for name, kind in found.kinds.items():
                kinds[name.lower()].append(kind)
        types = {name: number_type(reduce(or_, listed)) for name, listed in kinds.items()}
        return {name: kind for name, kind in types.items() if kind and name not in self._columns}

    def shape(self, window: int) -> Hashable:
        schemas = (unwrap(self._pieces[key]).schema.json() for key, _ in self._members(window))
        return tuple(dict.fromkeys(schemas)), tuple(self._number_types(window).items())

    def table(self, windows: Sequence[int]) -> Table:
        by_window = len(windows) > 1 and bool(self._source.patterns)
        wanted: dict[PieceKey, dict[int, list[Values]]] = defaultdict(lambda: defaultdict(list))
        for window in windows if by_window else windows[:1]:
            for key, partition in self._members(window):
                wanted[key][window] += unwrap(self._pieces[key]).values[partition]
        pieces = {key: unwrap(self._pieces[key]) for key in wanted}
        fields: dict[str, t.StructField] = {}
        for piece in pieces.values():
            for field in piece.schema:
                fields.setdefault(field.name.lower(), field)
        number_types = self._number_types(windows[0])
        as_written = {
            field.name: f"__text{n}"
            for n, (name, field) in enumerate(fields.items())
            if name in number_types
        }
        selects = []
        for key, piece in pieces.items():
            held = {name.lower() for name in piece.schema.names}
            values = {f.name: sql.name(f.name) if n in held else "NULL" for n, f in fields.items()}
            items = [
                f"{self._typed(name, value, number_types)} AS {sql.name(name)}"
                for name, value in values.items()
            ]
            items += [f"{values[name]} AS {hidden}" for name, hidden in as_written.items()]
            rows = piece.rows(wanted[key], tag=by_window)
            selects.append(sql.select([*items, WINDOW] if by_window else items, rows))
        rows, schema = sql.union(selects), t.StructType(list(fields.values()))
        if number_types or len(pieces) > 1:  # Spark settles the types.
            visible = sql.select(map(sql.name, schema.names), rows)
            schema = self._workspace.frame(visible).schema
        if by_window:  # The list of partitions is long, and Spark would parse it in every query.
            rows = self._workspace.view(self._workspace.frame(rows))
        added = frozenset([TMST, *self._columns])
        return Table(f"source {self._name!r}", schema, rows, by_window, (), as_written, added)

    def _typed(self, name: str, value: str, number_types: dict[str, str]) -> str:
        if kind := number_types.get(name.lower()):
            return f"CAST(replace({value}, ',', '.') AS {kind})"
        is_padded = self._source.partition_columns.get(name) in ("MM", "dd", "DD", "HH", "mm")
        return f"lpad({value}, 2, '0')" if is_padded else value


def _base(root: str) -> str:
    """The part of a path above its first glob."""
    return "/".join(takewhile(lambda step: not GLOB_CHARACTERS.search(step), root.split("/")))


def _folders_below(root: str, file: str) -> str:
    return "/".join(urlsplit(file).path.split("/")[len(PurePosixPath(path_of(root)).parts) : -1])


def _folder_columns(root: str, file: str) -> tuple[str, ...]:
    inside = posixpath.join(path_of(_base(root)), "")
    folders = unquote(file).partition(inside)[2].split("/")[:-1]
    return tuple(folder.rpartition("=")[0] for folder in folders)
