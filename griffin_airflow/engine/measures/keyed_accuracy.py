"""Accuracy with a key, which can say why a row is not accurate."""

from collections.abc import Sequence
from dataclasses import dataclass

from griffin_airflow.engine import sql
from griffin_airflow.engine.comparing import Side, digest, fingerprint
from griffin_airflow.engine.measures.matching import Comparison, carried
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
        prefix, has_key = self.found, f"{self.found}_has_key"
        our_key = fingerprint([part.source for part in self.key], f"{prefix}_our_key")
        their_key = fingerprint([part.target for part in self.key], f"{prefix}_their_key")
        ours: dict[str, str] = {}
        theirs = {has_key: "true"}
        broken = {_MISSING: f"NOT {self.found} AND {has_key} IS NULL"}
        for position, comparison in enumerate(self.compared):
            left, right = f"{prefix}_ours{position}", f"{prefix}_theirs{position}"
            if comparison.is_equality:
                ours[left], theirs[right] = map(
                    self._digest, (comparison.source, comparison.target)
                )
                holds = f"{left} = {right}"
            else:
                ours |= carried(comparison.source, left)
                theirs |= carried(comparison.target, right)
                holds = comparison.holds(left, right, self.nulls_match)
            differs = f"NOT {self.found} AND {has_key} IS NOT NULL AND {sql.fails(holds)}"
            name = comparison.match.source
            broken[name] = f"{broken[name]} OR {differs}" if name in broken else differs
        keyed = sql.select(["*", *sql.aliased(our_key | ours)], rows)
        pairs = [*zip(our_key, their_key, strict=True), *((k, k) for k in self.target.keys)]
        same_key = sql.all_of(f"s.{ours_} = t.{theirs_}" for ours_, theirs_ in pairs)
        joined = f"{keyed} s LEFT JOIN {self._one_per_key(their_key, theirs)} t ON {same_key}"
        return Marks(sql.select(["s.*", *theirs], joined), broken)

    def _one_per_key(self, key: dict[str, str], values: dict[str, str]) -> str:
        order = {"__order": digest([comparison.target for comparison in self.compared])}
        usable = self._is_usable([part.target for part in self.key])
        narrow = sql.select(
            [*self.target.keys, *sql.aliased(key | values | order)], self.target.rows, usable
        )
        chosen = {name: f"min_by({name}, __order)" for name in values}
        return sql.shuffled_and_grouped(narrow, [*self.target.keys, *key], sql.aliased(chosen))

    def _digest(self, side: Side) -> str:
        """Narrow to shuffle. 64 bits will do, as it is only ever compared within one key."""
        return f"if({self._is_usable([side])}, {digest([side])}, NULL)"

    def _is_usable(self, values: Sequence[Side]) -> str:
        return "true" if self.nulls_match else f"NOT {sql.any_of(v.is_null for v in values)}"

    def _key_counts(self) -> dict[str, Aggregate]:
        """Counts of keys, not of source rows, so no group has them."""
        table, target = self.source, self.target
        our_key, their_key = [k.source for k in self.key], [k.target for k in self.key]

        def keyed(side: Table, key: Sequence[Side], is_ours: bool) -> str:
            flags = {"ours": str(is_ours), "usable": self._is_usable(key)}
            return sql.select(
                [*table.keys, *sql.aliased(fingerprint(key, "key") | flags)], side.rows
            )

        counted = sql.shuffled_and_grouped(
            sql.union([keyed(table, our_key, True), keyed(target, their_key, False)]),
            [*table.keys, *fingerprint(our_key, "key")],
            ["count_if(ours) AS s", "count_if(NOT ours) AS t", "bool_and(usable) AS usable"],
        )
        expressions = {
            "extra": "sum(if(s = 0 OR NOT usable, t, 0))",
            "duplicate_source_keys": "count_if(s > 1)",
            "duplicate_target_keys": "count_if(t > 1)",
        }
        return {name: aggregate(table, text, rows=counted) for name, text in expressions.items()}
