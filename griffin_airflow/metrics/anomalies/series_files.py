"""Reads a series of times and values from a CSV file."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from math import isinf, nan
from pathlib import Path

from griffin_airflow.errors import InputError

MAX_BYTES = 64 * 2**20
_TIME_COLUMNS = ("timestamp", "time", "date", "datetime", "tmst")
_NO_VALUE = {"", "na", "n/a", "#n/a", "null", "none"}
_YEAR_5000_IN_SECONDS = 10**11


@dataclass(frozen=True)
class Point:
    row: int
    """From 0, among the rows that hold data."""
    timestamp: str
    """As it was written."""
    seconds: float
    value: float


@dataclass(frozen=True)
class SeriesFile:
    path: Path
    column: str = "value"
    time_format: str | None = None
    decimal: str | None = None

    def points(self) -> list[Point]:
        """In the order of time, whatever the file's order."""
        points: list[Point] = []
        for line, timestamp, value in self._rows():
            where = f"{self.path}, line {line}"
            seconds, number = self._seconds(timestamp, where), self._number(value, where)
            points.append(Point(len(points), timestamp, seconds, number))
        if not points:
            raise InputError(f"{self.path}: has no rows under its header")
        return sorted(points, key=lambda point: point.seconds)

    def _text(self) -> str:
        try:
            with self.path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise InputError(f"{self.path}: is larger than the limit of {MAX_BYTES >> 20} MiB")
            return content.decode("utf-8-sig")
        except OSError as error:
            raise InputError(f"{self.path}: cannot be read: {error.strerror}") from None
        except UnicodeError:
            raise InputError(f"{self.path}: is not UTF-8 text; save it as UTF-8") from None

    def _rows(self) -> Iterator[tuple[int, str, str]]:
        """The header is the first line that names both columns, and shows the separator."""
        lines, column = io.StringIO(self._text(), newline=None), self.column.lower()
        for header_line, line in enumerate(lines, 1):  # noqa: B007
            separator = max(",;\t|", key=line.count)
            names = [name.strip().strip("\"'").lower() for name in line.split(separator)]
            if column in names and (times := [name for name in _TIME_COLUMNS if name in names]):
                break
        else:
            raise InputError(
                f"{self.path}: needs a header with the columns `timestamp` and `{self.column}`; "
                "--metric names another column of values"
            )
        places = names.index(times[0]), names.index(column)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            for cells in ([cell.strip() for cell in row] for row in reader):
                if any(cells[len(names) :]) or (any(cells) and len(cells) <= max(places)):
                    raise csv.Error(f"has {len(cells)} cells, but the header has {len(names)}")
                if any(cells):
                    yield header_line + reader.line_num, cells[places[0]], cells[places[1]]
        except csv.Error as error:
            raise InputError(
                f"{self.path}, line {header_line + reader.line_num}: {error}"
            ) from None

    def _seconds(self, text: str, where: str) -> float:
        """On the clock as written, since that is the one that daily cycles follow."""
        if not self.time_format and re.fullmatch(r"\d{9,13}(\.\d+)?", text):
            return float(text) / (1 if float(text) < _YEAR_5000_IN_SECONDS else 1000)
        try:
            if self.time_format:
                moment = datetime.strptime(text, self.time_format)
            else:
                moment = datetime.fromisoformat(text.replace("/", "-"))
        except (ValueError, re.error):
            example = self.time_format or "2026-01-31 15:00"
            raise InputError(
                f"{where}: {text[:40]!r} is not a time such as {example}; "
                "give its spelling, such as --time-format '%d/%m/%Y %H:%M'"
            ) from None
        return moment.replace(tzinfo=UTC).timestamp()

    def _number(self, text: str, where: str) -> float:
        if text.lower() in _NO_VALUE:
            return nan
        plain = text
        if self.decimal:
            plain = text.replace("." if self.decimal == "," else ",", "").replace(",", ".")
        try:
            number = float(plain)
        except ValueError:
            hint = "; pass --decimal , or --decimal ." if "," in plain else ""
            raise InputError(f"{where}: {text[:40]!r} is not a number{hint}") from None
        if isinf(number):
            raise InputError(f"{where}: {text[:40]!r} is not a finite number")
        return number
