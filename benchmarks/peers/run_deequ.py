"""jobs/common.yaml in Deequ, as one analysis run."""

from pydeequ import analyzers as a
from tuned_spark import report, start

spark = start(
    **{
        "spark.jars.packages": "com.amazon.deequ:deequ:2.0.7-spark-3.5",
        "spark.jars.excludes": "net.sourceforge.f2j:arpack_combined_all",
    }
)
RULES = {
    "filled.email": "email is not null",
    "filled.amount": "amount is not null",
    "valid.zip": "zip rlike '^[0-9]{5}$'",
    "valid.amount": "coalesce(amount between 0 and 900, false)",
    "valid.status": "status in ('new', 'paid', 'shipped')",
}
analyzers = [a.Size(), a.Uniqueness(["id"]), *(a.Compliance(*rule) for rule in RULES.items())]
for column in ("customer_id", "amount", "quantity"):
    analyzers += [kind(column) for kind in (a.Minimum, a.Maximum, a.Mean, a.StandardDeviation)]
run = a.AnalysisRunner(spark).onData(spark.read.parquet("src"))
for analyzer in analyzers:
    run = run.addAnalyzer(analyzer)
metrics = a.AnalyzerContext.successMetricsAsJson(spark, run.run())
value = {(metric["name"], metric["instance"]): metric["value"] for metric in metrics}
total = value["Size", "*"]
report("unique_id", {"unique": round(total * value["Uniqueness", "id"])})
for rule in RULES:
    measure, column = rule.split(".")
    report(measure, {column: round(total * (1 - value["Compliance", rule]))})
