"""The baseline's method where baseline.py does not reach: CSV sources and record outputs."""

import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from baseline import query_for
from tuned_spark import report, start

job, spark = json.loads(Path(sys.argv[1]).read_text()), start()
for source in job["data.sources"]:
    config = source["connector"]["config"]
    table = spark.read.load(config["paths"], config["format"], **config.get("options", {}))
    table.cache().createOrReplaceTempView(source["name"])


def run(measure):
    query = query_for(spark, measure)
    counts = spark.sql(query).first().asDict()
    report(measure["name"], {name: n for name, n in counts.items() if name.isidentifier()})
    if len(sys.argv) > 2 and measure["type"] != "profiling":
        parts = r"count_if\((.+?)\) as (?:complete|accurate|duplicate),.*?\sfrom (.*)"
        bad, rows = re.search(parts, query, re.DOTALL).groups()
        own = "s.*" if measure["type"] == "accuracy" else "*"
        rows = rows.replace("(select row_number()", "(select *, row_number()")
        marked = spark.sql(f"select {own}, if({bad}, 'bad', 'good') as __status from {rows}")
        marked.write.parquet(f"{sys.argv[2]}/{measure['name']}", mode="overwrite")


with ThreadPoolExecutor(2) as pool:
    list(pool.map(run, job["measures"]))
