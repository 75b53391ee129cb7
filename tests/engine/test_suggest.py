import csv
import io

import pytest

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.loading import load_job
from griffin_airflow.suggest.drafting import draft
from griffin_airflow.suggest.looking import look
from tests.lake import hour
from tests.shared_data import SHARED, needs_shared


def suggested(lake, path):
    lake.text("job.yaml", draft(look(lake.spark, {"path": str(lake.folder / path)})))
    return load_job(lake.folder / "job.yaml")


def failing(lake, job, hours=(0,)):
    results = lake.results(job, [hour(n) for n in hours])
    return {result.measure: result.status for result in results if result.status != "healthy"}


@needs_shared
def test_passes_on_a_real_file_and_fails_on_damaged_copies(lake):
    lines = (SHARED / "griffin/data/crime_report.csv").read_text().splitlines()
    lake.text("crimes.csv", "\n".join(lines))
    job = suggested(lake, "crimes.csv")
    assert failing(lake, job) == {}

    def with_cell(position, text):
        out = io.StringIO()
        csv.writer(out).writerows(
            [*r[:position], text, *r[position + 1 :]] for r in csv.reader(lines)
        )
        return out.getvalue().splitlines()

    for damaged, measure in [
        (lines[::2], "enough_rows"),
        (with_cell(2, ""), "filled"),
        (with_cell(4, ""), "c4_filled"),
        (with_cell(4, "unknown"), "valid"),
    ]:
        lake.text("crimes.csv", "\n".join(damaged))
        assert failing(lake, job) == {measure: "unhealthy"}


def test_finds_partitions_keys_and_categories(lake):
    def rows(status="NO"):
        zips = ["n/a", *map(str, range(10001, 10200))]
        keys = {"near_id": [0, *range(199)], "id": range(200)}
        return keys | {"Status: #": ["1e3", status] * 100, "zip": zips}

    for n in range(3):
        lake.partition("orders", n, rows())
    job = suggested(lake, "orders")
    assert job.sources["orders"].partition == {"dt": "YYYYMMdd", "hour": "HH"}
    assert {"unique", "zip_typed", "schema"} <= set(job.measure_names)
    assert job.measure("unique").columns == ("id",)
    assert failing(lake, job, range(3)) == {}
    lake.partition("orders", 3, rows(status="new"))
    assert failing(lake, job, [3]) == {"valid": "unhealthy"}


def test_a_header_is_recognised_and_absent_data_is_named(lake):
    lake.text("people.csv", "name;city\nAda;Bern\nBo;Oslo\n")
    assert suggested(lake, "people.csv").measure("filled").columns == ("name", "city")
    with pytest.raises(InputError, match="nowhere"):
        suggested(lake, "nowhere")
