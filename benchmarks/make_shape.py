"""Writes the orders tables in another shape: `make_shape.py SHAPE FOLDER ORDERS_FOLDER`."""

import sys

from pyspark.sql import SparkSession
from pyspark.sql.functions import expr

shape, folder, orders = sys.argv[1:]
settings = {
    "spark.driver.memory": "4g",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
}
spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
for name in ("src", "tgt"):
    table = spark.read.parquet(f"{orders}/{name}")
    if shape == "wide":
        kinds = ("id % {}", "amount * {}", "concat(country, {})")
        table = table.withColumns({f"c{n}": expr(kinds[n % 3].format(n + 2)) for n in range(290)})
    elif shape == "long-keys":
        table = table.withColumn("id", expr("repeat(sha2(string(id), 256), 3)"))
    elif shape == "skew":
        table = table.withColumn("id", expr("if(id % 2 = 0, 0, id)"))
    elif shape == "tiny-reference" and name == "tgt":
        table = table.limit(100)
    writer = table.write
    if shape == "small-files" and name == "src":
        writer = writer.option("maxRecordsPerFile", table.count() // 10_000)
    writer.save(f"{folder}/{name}", "csv" if shape == "csv" else "parquet", header=True)
