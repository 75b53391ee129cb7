"""Reads a sample from a CSV, JSON Lines or Parquet file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from griffin_airflow.errors import InputError
from griffin_airflow.profiler.records import EncodingError, Sample, parse_record
from griffin_airflow.profiler.schemas import Attribute
from griffin_airflow.profiler.settings import Limits

NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
WRITTEN_NUMBER = r"[+-]?(?:\d+|\d{1,3}(?:[.,]\d{3})+)(?:[.,]\d+)?"
# Only among numbers or booleans: in a column of countries, NA is Namibia.
MISSING_WORDS = ["", "na", "n/a", "#n/a", "nan", "null", "none"]


@dataclass(frozen=True)
class CsvOptions:
    separator: str | None = None
    decimal: str | None = None
    skip_rows: int = 0
    encoding: str = "utf-8-sig"


def read_sample(
    path: Path, declared: Mapping[str, Attribute], options: CsvOptions, limits: Limits
) -> Sample:
    """CSV has no types of its own, so the `declared` attributes say what its text stands for."""
    try:
        match path.suffix.lower():
            case ".csv" | ".tsv" | ".txt":
                return _read_csv(path, declared, options)
            case ".jsonl" | ".ndjson" | ".json":
                return _read_json_lines(path, options.encoding, limits)
            case ".parquet" | ".pq":
                frame: pd.DataFrame = pq.read_table(path).to_pandas(
                    integer_object_nulls=True, maps_as_pydicts="lossy", ignore_metadata=True
                )
                return frame
        raise InputError("the name must end in .csv, .tsv, .jsonl, .ndjson or .parquet")
    except UnicodeError as error:
        raise InputError(f"not {options.encoding} text; pass --encoding") from error
    except pd.errors.ParserError as error:
        hint = "for a title above the header pass --skip-rows, or else check --separator"
        raise InputError(f"{str(error).strip()}; {hint}") from error
    except (OSError, ValueError, LookupError) as error:
        raise InputError(str(error)) from error


def _read_json_lines(path: Path, encoding: str, limits: Limits) -> list[Any]:
    records = []
    with path.open(encoding=encoding) as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                records.append(parse_record(line, f"line {number}", limits))
                if not isinstance(records[-1], dict):
                    raise EncodingError(f"line {number} is not one JSON object")
    return records


def _read_csv(path: Path, declared: Mapping[str, Attribute], options: CsvOptions) -> pd.DataFrame:
    with path.open(encoding=options.encoding) as lines:
        start = lines.readlines(4096)[options.skip_rows :]
    heading = next((line for line in start if line.strip()), "")
    separator = options.separator or max(",;\t|", key=heading.count)
    cells = pd.read_csv(
        path,
        sep=separator,
        # Unless the header is spaced too, a leading space is part of the value.
        skipinitialspace=f"{separator} " in heading,
        skiprows=options.skip_rows,
        encoding=options.encoding,
        header=None,
        dtype="string",
        keep_default_na=False,
        na_values=[""],
    ).dropna(how="all")
    if cells.empty:
        raise InputError("there is no header")
    cells = cells.dropna(how="all", axis="columns")
    names = cells.iloc[0].fillna("").str.strip().tolist()
    # pandas and R leave their first column, the row number, unnamed.
    if "" in names[1:] or len(set(names)) < len(names):
        raise InputError("the header has empty or repeated names; is --skip-rows needed?")
    return pd.DataFrame(
        {
            name: _typed(cells[key].iloc[1:].rename(name), declared.get(name), options.decimal)
            for name, key in zip(names, cells.columns, strict=True)
        }
    )


def _typed(
    cells: "pd.Series[Any]", attribute: Attribute | None, decimal: str | None
) -> "pd.Series[Any]":
    if attribute and any(branch.kind == "string" for branch in attribute.branches):
        return cells
    words = cells.dropna().str.strip().str.lower().str.replace("\N{MINUS SIGN}", "-")
    words = words[~words.isin(MISSING_WORDS)]
    written = words.str.fullmatch(WRITTEN_NUMBER)
    if decimal:
        grouping = "." if decimal == "," else ","
        grouped = words.str.fullmatch(
            rf"[+-]?(?:\d+|\d{{1,3}}(?:[{grouping}]\d{{3}})+)(?:[{decimal}]\d+)?"
        )
        words = words.mask(grouped, words.str.replace(grouping, "").str.replace(decimal, "."))
    elif (attribute or written.all()) and (written & words.str.contains(",")).any():
        raise InputError(f"{cells.name!r} has numbers with commas; pass --decimal , or --decimal .")

    is_number, is_boolean = words.str.fullmatch(NUMBER), words.isin(["true", "false"])
    # Leading zeros mark a code, such as a postcode, and not a quantity.
    all_numbers = is_number.all() and not words.str.match(r"0\d").any()
    if not attribute and (words.empty or not (all_numbers or is_boolean.all())):
        return cells
    values = words.astype(object)
    values[is_boolean] = (words[is_boolean] == "true").astype(object)
    numbers = words[is_number]
    parsed = [
        int(word) if word.lstrip("+-").isdigit() else float(word) for word in numbers.tolist()
    ]
    values[is_number] = pd.Series(parsed, index=numbers.index, dtype=object)
    return values.reindex(cells.index)
