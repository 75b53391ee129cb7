"""A rule in Griffin's own language, with its `details` and outputs."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from griffin_airflow.jobs.fields import Text
from griffin_airflow.jobs.griffin.files import Duration, Part, Rule
from griffin_airflow.jobs.griffin.language import Item, parse_items
from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.griffin.scope import Fields, Scope


class Details(Part):
    source: str = ""
    target: str = ""
    duplication_array: str = ""
    record_enable: bool = False
    with_accumulate: bool = True
    threshold: Duration | None = None
    step_size: Duration | None = None
    percentile_values: tuple[float, ...] = ()
    # What each metric or column is called.
    total: Text = "total"
    miss: Text = "miss"
    matched: Text = "matched"
    matched_fraction: Text = Field(default="matchedFraction", alias="matchedFraction")
    complete: Text = "complete"
    incomplete: Text = "incomplete"
    distinct: Text = "distinct"
    unique: Text = "unique"
    dup: Text = "dup"
    num: Text = "num"
    accu_dup: Text = Field(default="accu_dup", alias="accu_dup")
    latency: Text = "latency"
    avg: Text = "avg"
    step: Text = "step"
    count: Text = "count"
    percentile: Text = "percentile"


def metric_out(rule: Rule) -> Fields:
    metric = rule.output("metric")
    name = (metric and metric.name) or rule.out_dataframe_name or None
    return {"name": name, "flatten": metric.flatten if metric else "default"}


@dataclass(frozen=True)
class DslRule:
    written: Rule
    name: str
    details: Details
    scope: Scope
    place: Place

    @property
    def source(self) -> str:
        return self.scope.data_source(self.details.source, 0, self.place / "details.source")

    @property
    def target(self) -> str:
        return self.scope.data_source(self.details.target, 1, self.place / "details.target")

    def items(self, *, may_group: bool = False) -> Sequence[Item]:
        items = parse_items(self.written.rule, self.source, self.place / "rule")
        if any(item.is_grouping for item in items) and not may_group:
            raise (self.place / "rule").error("only a distinct rule takes items in [brackets]")
        if any(item.value.sql.endswith("*") for item in items):
            raise (self.place / "rule").error("name the columns in place of *")
        return items

    def records(self, default_name: str) -> Fields:
        """These rules write records unasked, but rows reach a log only if the rule asks."""
        record = self.written.output("record")
        return {"records": (record and record.name) or default_name, "console": bool(record)}
