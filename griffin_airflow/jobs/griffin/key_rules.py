"""The rules that count repeated keys: distinct and uniqueness."""

from collections.abc import Iterable, Sequence

from griffin_airflow.jobs.griffin.details import DslRule
from griffin_airflow.jobs.griffin.language import Item
from griffin_airflow.jobs.griffin.scope import Fields
from griffin_airflow.jobs.griffin.sql import blank_as_null, quoted

_MAX_LISTED = 100_000


def _names(items: Iterable[Item]) -> list[str]:
    return [quoted(item.name) for item in items]


def _selected(items: Sequence[Item], source: str) -> str:
    return f"SELECT {', '.join(item.selected for item in items)} FROM {quoted(source)}"


def distinct(rule: DslRule) -> None:
    details, items = rule.details, rule.items(may_group=True)
    keys = [item for item in items if not item.is_grouping]
    if not keys:
        raise (rule.place / "rule").error("give at least one item outside [brackets]")
    fields: Fields = {"type": "duplication", "source": rule.source}
    if all(key.value.path for key in keys):
        fields["columns"] = [key.value.column for key in keys]
    else:
        fields["source"] = rule.scope.add_source(f"{rule.name}_keys", _selected(keys, rule.source))
    entries = {"total": details.total, "distinct": details.distinct}
    rule.scope.add_measure(rule.name, fields, {"flatten": "entries", "entries": entries})
    if not details.duplication_array:
        return
    key, dup = ", ".join(_names(keys)), quoted(details.dup)
    rows, groups = _selected(items, rule.source), _names(i for i in items if i.is_grouping)
    if groups:  # Every row but one of each key: the same one on every run.
        size = f"count(*) OVER (PARTITION BY {key}) - 1 AS {dup}"
        nth = f"row_number() OVER (PARTITION BY {key} ORDER BY {', '.join(groups)}) AS __nth"
        numbered = f"SELECT *, {size}, {nth} FROM ({rows})"
        repeats = f"SELECT {', '.join(_names(items))}, {dup} FROM ({numbered}) WHERE __nth > 1"
    else:
        repeats = f"SELECT {key}, count(*) - 1 AS {dup} FROM ({rows}) GROUP BY {key}"
        repeats += " HAVING count(*) > 1"
    records = rule.records("__dupItems" if groups else "__dupRecords")
    _add_histogram(rule, repeats, groups, records if details.record_enable else {})


def uniqueness(rule: DslRule) -> None:
    """A source row is bad if the target has its key more than once."""
    details, items = rule.details, rule.items()
    names, dup = _names(items), quoted(details.dup)
    key, blanked = ", ".join(names), ", ".join(map(blank_as_null, names))
    ours = f"SELECT {key}, count(*) AS __rows FROM ({_selected(items, rule.source)}) GROUP BY {key}"
    theirs = ", ".join(f"{blank_as_null(name)} AS {name}" for name in names)
    theirs = f"SELECT {theirs}, count(*) AS __matches FROM ({_selected(items, rule.target)})"
    same = " AND ".join(f"{blank_as_null(f's.{name}')} <=> t.{name}" for name in names)
    counted = rule.scope.add_source(
        f"{rule.name}_keys",
        f"SELECT s.*, coalesce(t.__matches, 1) - 1 AS {dup} FROM ({ours}) s "
        f"LEFT JOIN ({theirs} GROUP BY {blanked}) t ON {same}",
    )
    query = (
        f"SELECT coalesce(sum(__rows), 0) AS total, count_if({dup} = 0) AS `unique`, "
        f"coalesce(sum(if({dup} > 0, __rows, 0)), 0) AS repeated FROM {quoted(counted)}"
    )
    rule.scope.add_measure(
        rule.name,
        {
            "type": "query",
            "source": rule.source,
            "query": query,
            "total": "total",
            "bad": "repeated",
        },
        {"flatten": "entries", "entries": {"total": details.total, "unique": details.unique}},
    )
    if details.duplication_array:
        repeats = f"SELECT {key}, {dup} FROM {quoted(counted)} WHERE {dup} > 0"
        _add_histogram(rule, repeats, [], rule.records("__dupRecords"))


def _add_histogram(rule: DslRule, repeats: str, groups: Sequence[str], records: Fields) -> None:
    details = rule.details
    by = ", ".join([*groups, quoted(details.dup)])
    query = f"SELECT {by}, count(*) AS {quoted(details.num)} FROM ({repeats}) GROUP BY {by}"
    fields = {"type": "query", "source": rule.source, "query": f"{query} ORDER BY {by}"}
    out = {"name": details.duplication_array, "flatten": "array"}
    rule.scope.add_measure(
        f"{rule.name}_{details.duplication_array}",
        fields | {"max_rows": _MAX_LISTED},
        out | (records | {"query": repeats} if records else {}),
    )
