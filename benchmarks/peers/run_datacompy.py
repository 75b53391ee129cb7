"""jobs/comparison.yaml in datacompy: the counts alone, without its report's sample rows."""

from datacompy import SparkSQLCompare
from tuned_spark import report, start

spark = start()
source, target = spark.read.parquet("src"), spark.read.parquet("tgt")
compared = SparkSQLCompare(spark, source, target, join_columns="note")
counts = {s["column"]: s["unequal_cnt"] for s in compared.column_stats if s["column"] != "note"}
counts |= {"missing": compared.df1_unq_rows.count(), "extra": compared.df2_unq_rows.count()}
report("copied", counts | {"accurate": compared.count_matching_rows()})
