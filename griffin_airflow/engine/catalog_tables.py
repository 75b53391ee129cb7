"""Lists the tables of a catalog's databases with their columns, also as a driver of its own."""

import json
from typing import TYPE_CHECKING, Any

from griffin_airflow.engine.driver import HadoopFiles, driver_session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

FILE = "tables.json"


def list_tables(spark: "SparkSession", databases: list[str]) -> dict[str, Any]:
    """`tables` by their full names, and under `unreadable` the names of those that fail."""
    from pyspark.errors import PySparkException

    from griffin_airflow.engine import sql

    tables, unreadable = {}, []
    for database in databases:
        quoted = ".".join(map(sql.name, database.split(".")))
        for row in spark.sql(f"SHOW TABLES IN {quoted}").where("NOT isTemporary").collect():
            name = row.tableName if row.tableName.isidentifier() else sql.name(row.tableName)
            try:
                columns = spark.catalog.listColumns(f"{quoted}.{name}")
            except PySparkException:
                unreadable.append(f"{database}.{name}")
                continue
            tables[f"{database}.{name}"] = {
                "columns": {column.name: column.dataType for column in columns},
                "partition_columns": [column.name for column in columns if column.isPartition],
            }
    return {"tables": tables, "unreadable": unreadable}


def main(request_json: str) -> None:
    request = json.loads(request_json)
    with driver_session() as spark:
        found = json.dumps(list_tables(spark, request["databases"]))
        HadoopFiles(spark).write(f"{request['staging']}/{FILE}", found.encode())
