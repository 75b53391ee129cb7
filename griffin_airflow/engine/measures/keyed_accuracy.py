"""Accuracy with a key, which can say why a row is not accurate."""

from collections.abc import Sequence
from dataclasses import dataclass

from griffin_airflow.engine import sql
from griffin_airflow.engine.comparing import Side, digest, fingerprint
from griffin_airflow.engine.measures.matching import Comparison, named, packed
from griffin_airflow.engine.plans import (
    Aggregate,
    Marker,
    Marks,
    Plan,
    Values,
    aggregate,
)
from griffin_airflow.engine.tables import Table
from griffin_airflow.metrics.results import Figures

_MISSING = "missing from the target"


@dataclass(frozen=True)
class Keyed:
    source: Table
    target: Table
    key: Sequence[Comparison]
    compared: Sequence[Comparison]
    nulls_match: bool
    found: str
    """The column that says whether a row is accurate, and the prefix of our own helpers."""

    def plan(self, find: Marker) -> Plan:
        table = self.source
        # Only the few rows that found no match need explaining.
        bad = self._explain(sql.select(["*"], find(table.rows).rows, f"NOT {self.found}"))
        total = aggregate(table, "count(*)")
        inaccurate = aggregate(table, "count(*)", rows=bad.rows)
        causes = {
            cause: aggregate(table, f"count_if({test})", rows=bad.rows)
            for cause, test in bad.broken.items()
        }
        key_counts = {} if table.groups else self._key_counts()

        def figures(values: Values) -> Figures:
            rows, bad_rows = values.count(total), values.count(inaccurate)
            missing = values.count(causes[_MISSING])
            counts = {"total": rows, "accurate": rows - bad_rows, "inaccurate": bad_rows}
            counts |= {"missing": missing, "different": bad_rows - missing}
            counts |= {name: values.count(count) for name, count in key_counts.items()}
            return Figures(
                metrics=dict(counts),
                total=rows,
                bad=bad_rows,
                causes={cause: values.count(count) for cause, count in causes.items()},
            )

        needed = [total, inaccurate, *causes.values(), *key_counts.values()]
        return Plan(needed, figures, lambda rows: self._explain(find(rows).rows))

    def _explain(self, rows: str) -> Marks:
        """Compare each row with one target row of its key: the same one on every run."""
        keys = [f"{self.found}_key{n}" for n in range(2)]
        ours = [f"{self.found}_ours{n}" for n in range(len(self.compared))]
        theirs = [f"{self.found}_theirs{n}" for n in range(len(self.compared))]
        has_key = f"{self.found}_has_key"
        order = digest([c.target for c in self.compared])
        chosen = [f"min_by({self._value(c, c.target)}, {order})" for c in self.compared]
        target_key = fingerprint([part.target for part in self.key])
        items = [*named(target_key, [f"{k}t" for k in keys]), *named(chosen, theirs)]
        items += [f"true AS {has_key}", *(f"{key} AS {key}t" for key in self.target.keys)]
        usable = sql.select(["*"], self.target.rows, self._is_usable([k.target for k in self.key]))
        grouping = ", ".join([*target_key, *self.target.keys])
        one_each = f"(SELECT {', '.join(items)} FROM {usable} GROUP BY {grouping})"
        ours_added = named([self._value(c, c.source) for c in self.compared], ours)
        keyed = sql.select(
            ["*", *named(fingerprint([k.source for k in self.key]), keys), *ours_added], rows
        )
        same_key = sql.all_of(f"s.{name} = t.{name}t" for name in [*keys, *self.target.keys])
        joined = f"{keyed} s LEFT JOIN {one_each} t ON {same_key}"
        broken = {_MISSING: f"NOT {self.found} AND {has_key} IS NULL"}
        for comparison, left, right in zip(self.compared, ours, theirs, strict=True):
            if comparison.is_equality:
                holds = f"{left} = {right}"
            else:
                holds = comparison.holds(left, right, self.nulls_match)
            differs = f"NOT {self.found} AND {has_key} IS NOT NULL AND {sql.fails(holds)}"
            name = comparison.match.source
            broken[name] = f"{broken[name]} OR {differs}" if name in broken else differs
        return Marks(sql.select(["s.*", *theirs, has_key], joined), broken)

    def _value(self, comparison: Comparison, side: Side) -> str:
        """A digest is narrow to shuffle, and is only ever compared within one key."""
        if not comparison.is_equality:
            return packed(side)
        return f"if({self._is_usable([side])}, {digest([side])}, NULL)"

    def _is_usable(self, values: Sequence[Side]) -> str:
        return "true" if self.nulls_match else f"NOT {sql.any_of(v.is_null for v in values)}"

    def _key_counts(self) -> dict[str, Aggregate]:
        """Counts of keys, not of source rows, so no group has them."""
        table, target = self.source, self.target
        keys = ", ".join([*table.keys, "__a", "__b"])

        def keyed(rows: Table, sides: Sequence[Side], in_source: bool) -> str:
            items = [*table.keys, *named(fingerprint(sides), ["__a", "__b"])]
            flags = [f"{in_source} AS __ours", f"{self._is_usable(sides)} AS __usable"]
            return sql.select([*items, *flags], rows.rows)

        both = sql.union(
            [
                keyed(table, [part.source for part in self.key], True),
                keyed(target, [part.target for part in self.key], False),
            ]
        )
        counted = (
            f"(SELECT {keys}, count_if(__ours) AS s, count_if(NOT __ours) AS t, "
            f"bool_and(__usable) AS usable FROM (SELECT /*+ REPARTITION({keys}) */ * FROM {both}) "
            f"GROUP BY {keys})"
        )
        expressions = {
            "extra": "sum(if(s = 0 OR NOT usable, t, 0))",
            "duplicate_source_keys": "count_if(s > 1)",
            "duplicate_target_keys": "count_if(t > 1)",
        }
        return {name: aggregate(table, text, rows=counted) for name, text in expressions.items()}
