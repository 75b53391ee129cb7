"""The profile as one HTML page, with no script and nothing to fetch."""

import re

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from griffin_airflow.profiler.columns import as_text
from griffin_airflow.profiler.profile import Profile, build_profile
from griffin_airflow.profiler.quality import Quality
from griffin_airflow.profiler.records import Sample, to_table
from griffin_airflow.profiler.settings import DEFAULTS, Settings


def format_number(value: float | None) -> str:
    if value is None:
        return "–"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"


def _rows(table: pd.DataFrame) -> list[tuple[int, list[str | None]]]:
    cells, missing = table.to_numpy(dtype=object), table.isna().to_numpy()
    return [
        (index + 1, [None if gap else as_text(cell) for cell, gap in zip(row, gaps, strict=True)])
        for index, row, gaps in zip(table.index, cells, missing, strict=True)
    ]


class _MinifyingLoader(PackageLoader):
    """Minifies the template, never the output, where it would change users' text."""

    def get_source(self, environment: Environment, template: str) -> tuple[str, str, None]:
        source, filename, _ = super().get_source(environment, template)
        return re.sub(r"\n\s*", "", source), filename, None


_environment = Environment(
    loader=_MinifyingLoader("griffin_airflow.profiler"), autoescape=True, undefined=StrictUndefined
)
_environment.filters.update(number=format_number, percent="{:.1%}".format, rows=_rows)
_template = _environment.get_template("page.html")


def profile_html(
    sample: Sample,
    *,
    row_values: bool = False,
    quality: Quality | None = None,
    settings: Settings = DEFAULTS,
) -> str:
    """The page for a sample, with a section for `quality` if it is given.

    Without `row_values` it holds only names, counts and numeric statistics: no sample rows, top
    values, or earliest and latest times.
    """
    profile = build_profile(to_table(sample, settings.limits), settings, row_values=row_values)
    return render_page(profile, quality, settings)


def render_page(profile: Profile, quality: Quality | None, settings: Settings) -> str:
    return _template.render(profile=profile, quality=quality, settings=settings)
