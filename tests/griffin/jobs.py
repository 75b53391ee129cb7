"""Short ways to write the parts of a dq.json."""

METRIC = [{"type": "metric"}]
RECORD = [{"type": "record"}]


def dsl(dq_type, rule, name="rule", details=None, **more):
    named = {"dq.type": dq_type, "out.dataframe.name": name}
    return {"dsl.type": "griffin-dsl", "rule": rule, "details": details or {}} | named | more


def spark_sql(rule, name="rule", out=METRIC):
    return {"dsl.type": "spark-sql", "rule": rule, "out.dataframe.name": name, "out": out}


def filled(name="filled", expr="id IS NOT NULL", out=METRIC):
    named = {"name": name, "type": "completeness", "data.source": "src"}
    return named | {"config": {"expr": expr}, "out": out}


def connected(kind, name="src", **config):
    return {"name": name, "connector": {"type": kind, "config": config}}


def values(line):
    return {metric["metric_name"]: metric["metric_value"] for metric in line["metrics"]}
