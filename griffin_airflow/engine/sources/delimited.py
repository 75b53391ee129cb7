"""CSV as people save it: each file is read by its own header."""

import csv
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice

from pyspark.sql import types as t

from griffin_airflow.engine import sql
from griffin_airflow.engine.sources.layouts import MALFORMED, Layout, Sorted, schema_of
from griffin_airflow.engine.sources.listing import Partition, exactly, local_path, shown
from griffin_airflow.engine.workspace import Workspace, attempt_each
from griffin_airflow.errors import GriffinError, MeasureError
from griffin_airflow.jobs.sources import Source

_SEPARATORS = ",;\t|"
_HEAD_LINES = 200
_COMPRESSED = (".gz", ".bz2", ".zst", ".lz4", ".snappy", ".deflate")
_ADVICE = (
    "they have more or fewer fields than the first line, another line ending, or a value that is "
    "not of its declared type. For a title above the header set `skip_rows`; for another "
    "separator, `options: {sep: ;}`"
)
ENCODING_ADVICE = "is not UTF-8 text; name its encoding, as in `options: {encoding: ISO-8859-1}`"


def delimited(
    workspace: Workspace, source: Source, listed: Mapping[Partition, Sequence[str]]
) -> dict[Partition, Sorted | GriffinError]:
    declared = schema_of(workspace, source.columns) if source.columns else None
    options = {"escape": '"', "header": "false" if declared else "true"}
    options |= {"sep": "\t"} if source.file_format == "tsv" else {}
    for key, value in source.options.items():
        options[{"delimiter": "sep", "charset": "encoding"}.get(key.lower(), key.lower())] = value

    def sort(partition: Partition) -> Sorted:
        found: dict[Layout, list[str]] = {}
        for file in listed[partition]:
            try:
                layout = _layout(source, declared, options, _head(workspace, file, options))
            except (ValueError, LookupError, csv.Error) as error:
                raise MeasureError(f"{shown(file)} {error}") from None
            if layout:
                found.setdefault(layout, []).append(file)
        return {layout: tuple(files) for layout, files in found.items()}

    return attempt_each(sort, listed)


def _head(workspace: Workspace, file: str, options: Mapping[str, str]) -> list[str]:
    """A file's first lines, without those that Spark skips."""
    encoding, path = options.get("encoding", "UTF-8"), local_path(workspace, file)
    if path and path.suffix not in _COMPRESSED:
        with path.open(encoding=encoding, errors="replace", newline="") as text:
            lines = list(islice(text, _HEAD_LINES))
    else:
        reader = workspace.spark.read.schema("line string")
        whole_lines = reader.options(sep="\x01", quote="", multiLine=True, encoding=encoding)
        lines = [
            f"{row.line or ''}\n" for row in whole_lines.csv(exactly([file])).head(_HEAD_LINES)
        ]
    lines = [line.removeprefix("\ufeff") for line in lines]
    return [line for line in lines if line.strip() and line[0] != options.get("comment")]


def _layout(
    source: Source, declared: t.StructType | None, options: Mapping[str, str], lines: list[str]
) -> Layout | None:
    if len(lines) <= source.skip_rows:
        return None
    if "encoding" not in options and re.search("[\0\ufffd]", lines[source.skip_rows]):
        raise ValueError(ENCODING_ADVICE)
    filled = [line for line in lines[source.skip_rows :] if line.strip(f'{_SEPARATORS}" \r\n')]
    if not filled:
        return None
    quote = options.get("quote") or '"'
    separator = options.get("sep", "").replace("\\t", "\t") or max(
        _SEPARATORS, key=lambda candidate: len(_cells(filled, candidate, quote))
    )
    first, has_header = _cells(filled, separator, quote), options["header"].lower() == "true"
    names = _header_names(first) if has_header else [f"_c{n}" for n in range(len(first))]
    schema = t.StructType([t.StructField(name, t.StringType()) for name in names])
    if declared:
        by_name = {field.name.lower(): field for field in declared}
        is_named = by_name.keys() <= {name.lower() for name in names}
        fields = [by_name.get(field.name.lower(), field) for field in schema]
        schema = t.StructType(fields) if is_named else declared
    # Spark drops a file's first line as its header. Lines between that and the data go by value.
    above = [_cells([line], separator, quote) for line in lines[: lines.index(filled[0])]]
    skipped = [*above, first] if has_header else above
    keep = [f"NOT {_equals(schema, cells)}" for cells in skipped[1:]]
    if len(schema) > 1:
        keep.append(f"NOT {_equals(schema, [])}")
    settled = {
        **_habits(filled, first, quote),
        **options,
        "sep": separator,
        "header": str(bool(skipped)),
        "inferschema": "false",
    }
    settled["columnnameofcorruptrecord"] = MALFORMED
    return Layout(schema.json(), "csv", tuple(settled.items()), sql.all_of(keep), _ADVICE)


def _habits(lines: list[str], first: list[str], quote: str) -> dict[str, str]:
    # Spark reads line breaks inside quotes, or mixed line endings, but not both.
    endings = {line[len(line.rstrip("\r\n")) :] for line in lines} - {""}
    by_line = len(endings) > 1 and not any(line.count(quote) % 2 for line in lines)
    is_spaced = len(first) > 1 and all(cell.startswith(" ") for cell in first[1:])
    return {"multiline": str(not by_line), "ignoreleadingwhitespace": str(is_spaced)}


def _cells(lines: list[str], separator: str, quote: str) -> list[str]:
    single = (line.replace(separator, "\x01") for line in lines)  # Spark's may be longer than one.
    cells = next(csv.reader(single, delimiter="\x01", quotechar=quote))
    return [cell.replace("\x01", separator) for cell in cells]


def _header_names(cells: list[str]) -> list[str]:
    if len(cells) > 2 and not any(cell.strip() for cell in cells[1:]):
        raise ValueError("seems to have a title above its header; set `skip_rows` to pass over it")
    names = [cell.strip() or f"_c{n}" for n, cell in enumerate(cells)]
    [(name, uses)] = Counter(name.lower() for name in names).most_common(1)
    if uses > 1:
        position = [name.lower() for name in names].index(name) + 1
        raise ValueError(
            f"repeats the name of column {position} in its first line; if that line is no header, "
            "set `options: {header: false}` or list the `columns`"
        )
    return names


def _equals(schema: t.StructType, cells: list[str]) -> str:
    """True for the row that holds just these cells."""
    padded = [*cells, *[""] * len(schema)]
    tests = [
        f"coalesce(trim({sql.name(field.name)}), '') = {sql.literal(cell.strip())}"
        if isinstance(field.dataType, t.StringType)
        else f"{sql.name(field.name)} IS NULL"
        for field, cell in zip(schema, padded, strict=False)
    ]
    if not any(cells):  # A line whose every value failed to parse is not an empty one.
        tests.append(f"coalesce({MALFORMED}, '') NOT RLIKE " + sql.literal(r"[\p{L}\d]"))
    return sql.all_of(tests)
