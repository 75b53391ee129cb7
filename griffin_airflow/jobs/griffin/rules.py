"""Griffin's `evaluate.rule` as our sources and measures."""

from typing import Any

from griffin_airflow.jobs.griffin import key_rules, row_rules
from griffin_airflow.jobs.griffin.connectors import operation
from griffin_airflow.jobs.griffin.details import Details, DslRule, metric_out
from griffin_airflow.jobs.griffin.files import Dq, Rule, letters
from griffin_airflow.jobs.griffin.language import parse_query
from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.griffin.scope import Fields, Scope
from griffin_airflow.jobs.griffin.sql import is_grouped, quoted, with_spark_functions


def _add_query(scope: Scope, rule: Rule, name: str, query: str) -> None:
    out = metric_out(rule)
    if out["flatten"] == "default" and is_grouped(query):
        out["flatten"] = "array"  # Or a window with one group would have another shape.
    shown = query
    if out["flatten"] in ("entries", "map"):
        shown = f"SELECT * FROM ({query.strip().rstrip(';')}\n) LIMIT 1"
    is_sql = rule.language != "griffin-dsl"
    if is_sql and not rule.output("metric"):
        shown = f"SELECT count(*) AS records FROM ({query.strip().rstrip(';')}\n)"
        out = {"metrics": False}
    if is_sql and (record := rule.output("record")):
        out |= {"records": record.name or name, "query": query}
    if out.get("metrics", True) or out.get("records"):
        fields = {"type": "query", "source": scope.origin(query), "query": shown}
        scope.add_measure(name, fields, out)


def _profiling(rule: DslRule) -> None:
    source, query = parse_query(rule.written.rule, rule.source, rule.place / "rule")
    rule.scope.data_source(source, 0, rule.place / "rule")
    _add_query(rule.scope, rule.written, rule.name, query)
    rule.scope.add_view(rule.name, query)


_DQ_TYPES = {
    "accuracy": row_rules.accuracy,
    "completeness": row_rules.completeness,
    "timeliness": row_rules.timeliness,
    "profiling": _profiling,
    "distinct": key_rules.distinct,
    "uniqueness": key_rules.uniqueness,
    "duplicate": key_rules.uniqueness,
}


def _translate(scope: Scope, rule: Rule, name: str, previous: str, place: Place) -> None:
    if rule.output("dsc-update"):
        (place / "out").note("dsc-update has no effect; an accuracy rule retries its own misses")
    if rule.language == "spark-sql":
        query = scope.resolved(with_spark_functions(rule.rule))
        _add_query(scope, rule, name, query)
        scope.add_view(name, query)
    elif rule.language == "df-ops":
        if not scope.can_read(read := rule.in_dataframe_name or previous):
            raise (place / "in.dataframe.name").error(f"no source or earlier rule is {read!r}")
        rows = scope.resolved(f"SELECT * FROM {quoted(read)}")
        view = scope.add_view(name, rows, operation(rule, place))
        _add_query(scope, rule, name, f"SELECT * FROM {quoted(view)}")
    elif add := _DQ_TYPES.get(letters(rule.dq_type)):
        add(DslRule(rule, name, (place / "details").read(Details, rule.details), scope, place))
    else:
        raise (place / "dq.type").error(f"must be one of {', '.join(_DQ_TYPES)}")


def translate_rules(dq: Dq, sources: dict[str, Fields], file: Place) -> list[dict[str, Any]]:
    """The measures. Results that later rules read are added to `sources`."""
    baseline = [source.name for source in dq.data_sources if source.baseline][:1]
    scope = Scope(sources, list(dict.fromkeys([*baseline, *(s.name for s in dq.data_sources)])))
    previous, without_out = scope.data_sources[0], {}
    for n, rule in enumerate(dq.evaluate_rule.rules if dq.evaluate_rule else ()):
        name = rule.out_dataframe_name or f"step{n + 1}"
        place, measures = file / f"evaluate.rule.rules[{n}]", len(scope.measures)
        _translate(scope, rule, name, previous, place)
        if len(scope.measures) == measures:
            without_out[next(reversed(sources))] = place
        previous = name
    if not scope.measures:
        raise (file / "evaluate.rule").error("no rule has an `out`, so nothing would be measured")
    scope.drop_unread_sources()
    for view, place in without_out.items():
        if view not in sources:
            place.note("left out: it has no `out`, and no other rule reads it")
    return scope.measures
