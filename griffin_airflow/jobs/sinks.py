"""Where Griffin's documents and record files go, beside the store, and what is in them."""

from datetime import timedelta
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeInt, SecretStr, model_validator
from pydantic.json_schema import SkipJsonSchema

from griffin_airflow.jobs.fields import Length, Many, Model, Name, Text


class Out(Model):
    """One measure's part in the documents and record files."""

    metrics: bool = True
    name: Text | None = None
    """Its key in a window's document, where `flatten` needs one."""
    flatten: Literal["default", "entries", "array", "map"] = "default"
    entries: dict[Text, Text] = Field(default_factory=dict)
    """The metrics to give, each with its name in the document. By default, all of them."""
    top_level: dict[Text, Text] = Field(default_factory=dict)
    """More metrics, which `flatten` leaves alone."""
    fields: dict[Text, Text] = Field(default_factory=dict)
    """New names for the fields inside those of them that are lists."""

    records: Name | None = None
    """The name of its record file. With none, no row leaves Spark."""
    rows: Literal["all", "bad"] = "all"
    select: Many[Text] = ()
    query: Text | None = None
    """Gives the records in place of the measure's own rows."""
    console: bool = True
    """Whether a console sink may show the records."""


class ConsoleSink(Model):
    type: Literal["console"] = "console"
    rows: Annotated[int, Field(ge=0, le=10_000)] = 20
    truncate: bool = True


class HdfsSink(Model):
    type: Literal["hdfs"] = "hdfs"
    path: Text
    max_rows: NonNegativeInt | None = None
    rows_per_file: Annotated[int, Field(ge=1, le=1_000_000)] = 10_000


class HttpSink(Model):
    type: Literal["http"] = "http"
    url: Text
    method: Literal["post", "put"] = "post"
    timeout: Length = timedelta(minutes=1)
    retries: Annotated[int, Field(ge=0, le=100)] = 10
    conn_id: Text | None = None
    """An Airflow connection whose login and password are sent."""
    userinfo: SkipJsonSchema[SecretStr | None] = Field(default=None, exclude=True)
    """Taken out of `url`, so that no dump of the job holds it."""

    @model_validator(mode="before")
    @classmethod
    def _set_userinfo_aside(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not isinstance(data.get("url"), str):
            return data
        try:
            parts = urlsplit(data["url"])
            is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:  # Its text can quote a password.
            is_usable = False
        if not is_usable:
            raise ValueError("the URL must be like https://host:9200/path")
        userinfo, _, host = parts.netloc.rpartition("@")
        secret = {"userinfo": userinfo} if userinfo else {}
        return data | {"url": parts._replace(netloc=host).geturl()} | secret


Sink = Annotated[ConsoleSink | HdfsSink | HttpSink, Field(discriminator="type")]
