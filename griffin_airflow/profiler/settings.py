"""Report settings and input limits, from Agoora's YAML file and from the environment."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)

from griffin_airflow.errors import InputError

DEFAULT_FILES = (Path("config/pandas_config.yaml"), Path("config/pandas_config_defaults.yaml"))


def _refuse_when_on(switched_on: bool) -> bool:
    if switched_on:
        raise ValueError("this is not supported, so set it to false")
    return switched_on


Unsupported = Annotated[bool, AfterValidator(_refuse_when_on)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Limits(Section):
    records: PositiveInt = 200_000
    bytes: PositiveInt = 64 * 2**20
    depth: int = Field(default=32, ge=1, le=100)
    columns: PositiveInt = 1_000
    cells: PositiveInt = 20_000_000


class Samples(Section):
    head: NonNegativeInt = 10
    tail: NonNegativeInt = 10


class MissingDiagrams(Section):
    bar: bool = False
    heatmap: bool = False
    matrix: Unsupported = False
    dendrogram: Unsupported = False


class Interactions(Section):
    continuous: Unsupported = False


class Correlation(Section):
    calculate: bool = False


class UnsupportedCorrelation(Section):
    calculate: Unsupported = False


class Correlations(Section):
    pearson: Correlation = Correlation()
    spearman: Correlation = Correlation()
    kendall: Correlation = Correlation()
    phi_k: UnsupportedCorrelation = UnsupportedCorrelation()
    cramers: UnsupportedCorrelation = UnsupportedCorrelation()
    recoded: UnsupportedCorrelation = UnsupportedCorrelation()


class Style(Section):
    full_width: bool = True


class Html(Section):
    style: Style = Style()
    navbar_show: bool = False


class Settings(Section):
    title: str = "Pandas Profiling Report"
    pool_size: NonNegativeInt = 1
    sort: Literal["ascending", "descending"] | None = None
    samples: Samples = Samples()
    missing_diagrams: MissingDiagrams = MissingDiagrams()
    interactions: Interactions = Interactions()
    correlations: Correlations = Correlations()
    check_recoded: Unsupported = False
    html: Html = Html()
    limits: Limits = Limits()


DEFAULTS = Settings()


def load_settings(path: Path | None, environment: Mapping[str, str]) -> Settings:
    """Read the given file, or Agoora's if there is one. Variables beat the file."""
    path = path or next((file for file in DEFAULT_FILES if file.is_file()), None)
    tree = DEFAULTS.model_dump()
    if path:
        try:
            tree = _validate(yaml.safe_load(path.read_bytes()) or {}, str(path)).model_dump()
        except (OSError, yaml.YAMLError) as error:
            raise InputError(f"{path}: {error}") from error
    variables = {name.lower(): text for name, text in environment.items()}
    for name, section, key in _leaves(tree):
        if name in variables:
            text = variables[name]
            try:
                section[key] = text if key == "title" else yaml.safe_load(text)
            except yaml.YAMLError as error:
                raise InputError(f"${name.upper()} is not a YAML scalar") from error
            _validate(tree, f"${name.upper()}")
    return Settings.model_validate(tree)


def _leaves(section: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, Any], str]]:
    """Each setting as its variable's name, its section and its key there."""
    for key, value in section.items():
        name = prefix + key.replace("_", "__")
        if isinstance(value, dict):
            yield from _leaves(value, f"{name}_")
        else:
            yield name, section, key


def _validate(tree: object, origin: str) -> Settings:
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, problem['loc'])) or 'the top level'}: "
            + problem["msg"]
            .removeprefix("Value error, ")
            .replace("Extra inputs are not permitted", "there is no such setting")
            for problem in error.errors()
        ]
        raise InputError(f"{origin}: {'; '.join(problems)}") from error
