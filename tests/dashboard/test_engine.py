"""What Spark finds for the dashboard: a sample's attribute quality, and a catalog's tables."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest

from griffin_airflow.engine.catalog_tables import list_tables
from griffin_airflow.engine.sample_quality import inspect
from griffin_airflow.errors import MeasureError

SCHEMA = {"properties": {"age": {"type": "integer", "minimum": 0}}, "required": ["age"]}
ROWS = [{"age": age, "name": "Private Name"} for age in (1, 2, -3, None)]


def quality(lake, rows=ROWS, **keys):
    lake.parquet("people", rows)
    lake.text("schema.json", json.dumps(SCHEMA))
    return lake.one("people", {"type": "attribute_quality", "data_schema": "schema.json", **keys})


def test_a_broken_schema_is_unhealthy_unless_bounds_allow_it(lake):
    result = quality(lake)
    assert result.verdict.reasons == ("age breaks the schema in 2 of 4 sampled rows",)
    # `age` has integrity 1/2 and specification 3/4; `name` is undeclared, so 1 and 0.
    wanted = {"age.quality": 0.625, "integrity": 0.75, "specification": 0.375, "sampled": 4}
    assert wanted.items() <= result.figures.metrics.items()
    assert quality(lake, health={"bounds": {"integrity": {"min": 0.7}}}).status == "healthy"


def test_the_sample_is_bounded_and_no_rows_is_empty(lake):
    assert quality(lake, sample_rows=3).figures.metrics["sampled"] == 3
    assert quality(lake, {"age": pa.array([], "int64")}).status == "empty"


@pytest.mark.parametrize("show_rows", [False, True])
def test_a_report_holds_rows_only_if_asked(lake, show_rows):
    result = quality(lake, report="reports", show_rows=show_rows)
    assert ("Private Name" in Path(result.figures.metrics["report"]).read_text()) == show_rows
    assert "Private Name" not in result.model_dump_json()


def test_a_runaway_pattern_is_stopped_off_the_main_thread_too():
    schema = {"properties": {"a": {"type": "string", "pattern": "^(a+)+$"}}}
    with ThreadPoolExecutor(1) as pool, pytest.raises(MeasureError, match="ran too long"):
        record = json.dumps({"a": "a" * 60 + "!"})
        pool.submit(inspect, [record], schema, page=False, show_rows=False).result()


def test_a_catalog_is_listed_with_columns_and_partitions(spark):
    spark.sql("CREATE DATABASE listed")
    spark.sql("CREATE TABLE listed.t (id bigint, dt string) USING parquet PARTITIONED BY (dt)")
    table = {"columns": {"id": "bigint", "dt": "string"}, "partition_columns": ["dt"]}
    assert list_tables(spark, ["listed"]) == {"tables": {"listed.t": table}, "unreadable": []}
