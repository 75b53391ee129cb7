"""A suite in Great Expectations: `run_great_expectations.py SUITE [--no-persist]`."""

import json
import sys
from pathlib import Path

import great_expectations as gx
from tuned_spark import report, start

frame = start().read.parquet("src")
options = {"persist": False} if "--no-persist" in sys.argv else {}
source = gx.get_context(mode="ephemeral").data_sources.add_spark("spark", **options)
rows = source.add_dataframe_asset("orders").add_batch_definition_whole_dataframe("all")
suite = gx.ExpectationSuite(**json.loads(Path(sys.argv[1]).read_text()))
for result in rows.get_batch({"dataframe": frame}).validate(suite).results:
    column = result.expectation_config.kwargs.get("column")
    name = result.expectation_config.type + (f"({column})" if column else "")
    report("suite", {f"{name}.success": bool(result.success)})
    if "unexpected_count" in result.result:
        report("suite", {f"{name}.unexpected_count": result.result["unexpected_count"]})
