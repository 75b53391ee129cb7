"""Griffin's dq.json and env.json as they are written, in all three generations."""

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from griffin_airflow.jobs.fields import Name, Setting, Text, nearest
from griffin_airflow.jobs.schedule import Schedule

_MILLISECONDS = {
    "": 1, "ms": 1, "s": 1000, "sec": 1000, "second": 1000,
    "m": 60_000, "min": 60_000, "minute": 60_000,
    "h": 3_600_000, "hr": 3_600_000, "hour": 3_600_000, "d": 86_400_000, "day": 86_400_000,
}  # fmt: skip


class Part(BaseModel):
    """Keys have dots where our names have underscores. Unknown keys are kept, and ignored."""

    model_config = ConfigDict(
        frozen=True,
        extra="allow",
        allow_inf_nan=False,
        defer_build=True,
        alias_generator=lambda name: name.replace("_", "."),
    )

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


def letters(name: object) -> str:
    """Type names ignore letter case and hyphens."""
    return re.sub("[-_ ]", "", str(name)).lower()


def one_of(*names: str, **aliases: str) -> BeforeValidator:
    known = {letters(name): name for name in names} | aliases

    def spell(written: Any) -> str:
        if letters(written) not in known:
            raise ValueError(f"unknown type {written!r}; {nearest(str(written), names)}")
        return known[letters(written)]

    return BeforeValidator(spell)


def _duration(value: Any) -> timedelta:
    """A bare number is milliseconds. The service also writes compounds such as -1d2h."""
    text = re.sub(r"\s", "", str(value)).lower()
    parts = re.findall(r"(\d+)([a-z]*)", text)
    is_shaped = re.fullmatch(r"[-+]?(\d{1,9}[a-z]+){0,5}(\d{1,12})?", text)
    if not (is_shaped and parts and all(unit in _MILLISECONDS for _, unit in parts)):
        raise ValueError(f"{value!r} is not a duration such as 500ms, 30s, 5m, 1h or 1d")
    total = sum(int(number) * _MILLISECONDS[unit] for number, unit in parts)
    if total > 1000 * 365 * _MILLISECONDS["d"]:
        raise ValueError(f"{value!r} is longer than a thousand years")
    return timedelta(milliseconds=-total if text.startswith("-") else total)


Duration = Annotated[timedelta, BeforeValidator(_duration)]
Config = Annotated[Mapping[str, Any], Field(default_factory=dict)]


class Output(Part):
    type: Annotated[str, one_of("metric", "record", "dsc-update", records="record")]
    name: str = ""
    flatten: Annotated[
        str, one_of("default", "entries", "array", "map", **{"list": "array", "": "default"})
    ] = "default"


class WithOutputs(Part):
    out: tuple[Output, ...] = ()

    def output(self, kind: str) -> Output | None:
        return next((output for output in self.out if output.type == kind), None)


class ErrorConf(Part):
    column_name: Text
    type: Annotated[str, one_of("regex", "enumeration")]
    values: Annotated[tuple[Setting, ...], Field(min_length=1)]


class Rule(WithOutputs):
    dsl_type: str = "griffin-dsl"
    dq_type: str = ""
    rule: Text
    details: Config
    in_dataframe_name: str = ""
    out_dataframe_name: str = ""
    cache: bool = False
    error_confs: tuple[ErrorConf, ...] = ()

    @property
    def language(self) -> str:
        if letters(self.dsl_type) in ("dfops", "dfopr", "dfoperations"):
            return "df-ops"
        return "spark-sql" if letters(self.dsl_type) == "sparksql" else "griffin-dsl"


def _sql_step(step: Any) -> Any:
    return {"dsl.type": "spark-sql", "rule": step} if isinstance(step, str) else step


class Predicate(Part):
    type: str
    config: Config


class Connector(Part):
    type: Text
    config: Config
    pre_proc: tuple[Annotated[Rule, BeforeValidator(_sql_step)], ...] = ()
    dataframe_name: str = ""
    version: Setting = ""
    # The service's additions.
    name: str = ""
    data_unit: str = ""
    data_time_zone: str = ""
    predicates: tuple[Predicate, ...] = ()


class DataSource(Part):
    name: Text
    baseline: bool = False
    checkpoint: Mapping[str, Any] | None = None
    connector: Connector | None = None
    connectors: tuple[Connector, ...] = ()

    @property
    def placed_connectors(self) -> dict[str, Connector]:
        """Each under its key in the file."""
        if self.connector:
            return {"connector": self.connector}
        return {f"connectors[{n}]": connector for n, connector in enumerate(self.connectors)}


class Measure(WithOutputs):
    name: Name
    type: Annotated[
        str,
        one_of(
            "accuracy", "completeness", "duplication", "profiling", "schemaConformance", "sparkSQL"
        ),
    ]
    data_source: Text
    config: Config


class EvaluateRule(Part):
    rules: tuple[Rule, ...] = ()


class Dq(Part):
    name: Name
    process_type: Annotated[str, one_of("batch", "streaming")] = "batch"
    timestamp: Annotated[int, Field(lt=10**14)] = 0
    data_sources: tuple[DataSource, ...] = ()
    measures: tuple[Measure, ...] = ()
    evaluate_rule: EvaluateRule | None = None
    sinks: tuple[str, ...] = ()
    # The service's additions.
    measure_type: Annotated[str, one_of("griffin", "external")] = "griffin"
    metric_name: Name | None = None
    description: str = ""
    organization: str = ""
    # Ours.
    schedule: Schedule | None = None


class Sink(Part):
    name: str = ""
    type: Text
    config: Config


class Spark(Part):
    log_level: str = "WARN"
    config: Mapping[str, Setting] = Field(default_factory=dict)
    checkpoint_dir: str = ""
    batch_interval: Setting = ""
    process_interval: Setting = ""
    init_clear: bool = False


class Env(Part):
    spark: Spark
    sinks: tuple[Sink, ...] = ()
    griffin_checkpoint: tuple[Mapping[str, Any], ...] = ()
