"""Prints aligned columns. Rich's tables would take seconds over a year of results."""

import re
from collections.abc import Container, Sequence

import typer
from rich.cells import cell_len

_GAP = "   "
_COLOUR = re.compile(r"\x1b\[\d+m")


def print_table(
    headings: Sequence[str], rows: Sequence[Sequence[str]], right: Container[str] = ()
) -> None:
    """Cells may be coloured. Those under the headings in `right` are aligned that way."""
    widths = [max(map(_width, column)) for column in zip(headings, *rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = []
        for cell, heading, width in zip(cells, headings, widths, strict=True):
            space = " " * (width - _width(cell))
            padded.append(space + cell if heading in right else cell + space)
        return _GAP.join(padded).rstrip()

    top = line(headings)
    typer.echo("\n".join([typer.style(top, bold=True), "─" * _width(top), *map(line, rows)]))


def _width(text: str) -> int:
    return cell_len(_COLOUR.sub("", text))
