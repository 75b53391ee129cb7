"""The rules that judge each row: accuracy, completeness and timeliness."""

from datetime import timedelta

from griffin_airflow.jobs.griffin.details import DslRule, metric_out
from griffin_airflow.jobs.griffin.files import ErrorConf
from griffin_airflow.jobs.griffin.language import Item, parse_condition
from griffin_airflow.jobs.griffin.scope import Fields
from griffin_airflow.jobs.griffin.sql import quoted, text_literal
from griffin_airflow.jobs.measures.timeliness import percentile_suffix

_NULL_IN_A_LIST = "hive_none"


def accuracy(rule: DslRule) -> None:
    names, source, target = rule.details, rule.source, rule.target
    if source == target:
        raise (rule.place / "details.target").error("must not be the source itself")
    condition = parse_condition(rule.written.rule, source, target, rule.place / "rule")
    fields: Fields = {"type": "accuracy", "source": source, "target": target}
    if condition.pairs:
        fields |= {"match": condition.pairs, "empty_is_null": True}
    else:
        fields["condition"] = condition.sql
    entries = {
        "total": names.total,
        "inaccurate": names.miss,
        "accurate": names.matched,
        "fraction": names.matched_fraction,
    }
    out = metric_out(rule.written) | rule.records("__missRecords")
    rule.scope.add_measure(rule.name, fields, out | {"entries": entries, "rows": "bad"})


def completeness(rule: DslRule) -> None:
    names, items = rule.details, rule.items()
    fields: Fields = {"type": "completeness", "source": rule.source}
    if confs := rule.written.error_confs:
        by_name = {item.name.lower(): item for item in items}
        if unlisted := [c.column_name for c in confs if c.column_name.lower() not in by_name]:
            raise (rule.place / "error.confs").error(f"{unlisted[0]!r} is not listed in `rule`")
        hits = (_hit(conf, by_name[conf.column_name.lower()]) for conf in confs)
        fields["condition"] = f"NOT coalesce({' OR '.join(hits)}, false)"
    else:
        computed = (f"{item.value.sql} IS NOT NULL" for item in items if not item.value.path)
        fields["columns"] = [item.value.column for item in items if item.value.path]
        fields["condition"] = " AND ".join(computed) or None
    entries = {"total": names.total, "incomplete": names.incomplete, "complete": names.complete}
    out = metric_out(rule.written) | rule.records("__incompleteRecords")
    out |= {"entries": entries, "rows": "bad", "select": [item.selected for item in items]}
    rule.scope.add_measure(rule.name, fields, out)


def _hit(conf: ErrorConf, item: Item) -> str:
    value = item.value.sql
    if conf.type == "regex":
        return f"{value} RLIKE {text_literal(conf.values[0])}"
    listed = [text_literal(text) for text in conf.values if text != _NULL_IN_A_LIST]
    tests = [f"{value} IN ({', '.join(listed)})"] if listed else []
    return " OR ".join(tests + [f"{value} IS NULL"] * (_NULL_IN_A_LIST in conf.values))


def timeliness(rule: DslRule) -> None:
    details, items = rule.details, rule.items()
    if len(items) > 2:
        raise (rule.place / "rule").error("give a begin time, or a begin and an end time")
    columns = ["__begin_ts", "__end_ts"][: len(items)]
    times = ", ".join(f"{item.value.sql} AS {c}" for item, c in zip(items, columns, strict=True))
    source = rule.scope.add_source(
        f"{rule.name}_times", f"SELECT *, {times} FROM {quoted(rule.source)}"
    )
    begin, end = (*columns, "__tmst")[:2]
    step = details.step_size if (details.step_size or timedelta()) > timedelta() else None
    fractions = [fraction for fraction in details.percentile_values if 0 <= fraction <= 1]
    fields: Fields = {"type": "timeliness", "source": source, "begin": begin, "end": end}
    fields |= {"max_latency": details.threshold, "step": step, "percentiles": fractions}
    fields["allow_null"] = True
    suffixes = map(percentile_suffix, fractions)
    top_level = {f"percentile_{suffix}": f"{details.percentile}_{suffix}" for suffix in suffixes}
    out = metric_out(rule.written) | {
        "entries": {"total": details.total, "avg": details.avg},
        "top_level": top_level | ({"steps": details.step} if step else {}),
        "fields": {"step": details.step, "count": details.count} if step else {},
    }
    if details.threshold is not None:
        latency = f"{end} - {begin} AS {quoted(details.latency)}"
        out |= rule.records("__lateRecords") | {"rows": "bad", "select": ["*", latency]}
    rule.scope.add_measure(rule.name, fields, out)
