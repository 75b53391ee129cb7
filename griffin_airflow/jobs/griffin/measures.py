"""Master's `measures` as ours, with Griffin's null rules spelled out as options."""

from collections import defaultdict
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from griffin_airflow.jobs.fields import Text
from griffin_airflow.jobs.griffin.files import Measure, Part, one_of
from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.griffin.sql import with_spark_functions

Sql = Annotated[Text, AfterValidator(with_spark_functions)]


class _Completeness(Part):
    expr: Sql

    def fields(self) -> dict[str, Any]:
        return {"condition": self.expr}


class _Typed(Part):
    source_col: Text
    type: Text


class _SchemaConformance(Part):
    expr: Annotated[tuple[_Typed, ...], Field(min_length=1)]

    def fields(self) -> dict[str, Any]:
        columns = defaultdict(list)
        for entry in self.expr:
            columns[entry.source_col].append(entry.type)
        return {"columns": columns}


class _SparkSql(Part):
    expr: Sql
    bad_record_definition: Sql

    def fields(self) -> dict[str, Any]:
        return {"query": self.expr, "bad": self.bad_record_definition, "null_is_bad": False}


class _Pair(Part):
    source_col: Text
    ref_col: Text


class _Accuracy(Part):
    ref_source: Text
    expr: Annotated[tuple[_Pair, ...], Field(min_length=1)]

    def fields(self) -> dict[str, Any]:
        match = [{"source": pair.source_col, "target": pair.ref_col} for pair in self.expr]
        return {"target": self.ref_source, "match": match, "nulls_match": False}


class _OverColumns(Part):
    expr: str = ""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, self.expr.split(",")))))


class _Duplication(_OverColumns):
    bad_record_definition: Annotated[str, one_of("duplicate", "unique", "non_unique", "distinct")]

    def fields(self) -> dict[str, Any]:
        return {"columns": self.columns, "bad": self.bad_record_definition, "skip_null_keys": True}


class _Profiling(_OverColumns):
    approx_distinct_count: bool = True
    round_scale: Annotated[int, Field(ge=0, le=30)] = 3
    dataset_sample: Annotated[float, Field(gt=0, le=1)] = 1

    def fields(self) -> dict[str, Any]:
        return {
            "columns": self.columns,
            "distinct": "approximate" if self.approx_distinct_count else "exact",
            "round_scale": self.round_scale,
            "sample": self.dataset_sample,
        }


_CONFIGS: dict[str, type[Any]] = {
    "accuracy": _Accuracy,
    "completeness": _Completeness,
    "duplication": _Duplication,
    "profiling": _Profiling,
    "schemaConformance": _SchemaConformance,
    "sparkSQL": _SparkSql,
}


def translate_measure(measure: Measure, place: Place) -> dict[str, Any]:
    fields = (place / "config").read(_CONFIGS[measure.type], measure.config).fields()
    has_records = measure.output("record") and measure.type != "profiling"
    out = {
        "metrics": bool(measure.output("metric")),
        "records": measure.name if has_records else None,
    }
    named = {"name": measure.name, "type": measure.type, "source": measure.data_source}
    return {**named, **fields, "out": out}
