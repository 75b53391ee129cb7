"""The job format's JSON Schema, for editors: `python -m griffin_airflow.jobs.json_schema`."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import CoreSchema

from griffin_airflow.jobs.fields import as_list
from griffin_airflow.jobs.job import Job


class _AsWritten(GenerateJsonSchema):
    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        listed = super().function_before_schema(schema)
        is_many = schema["function"]["function"] is as_list and "items" in listed
        return {"anyOf": [listed, listed["items"]]} if is_many else listed

    def field_title_should_be_set(self, schema: CoreSchema | Any) -> bool:
        return False


def json_schema() -> str:
    schema = Job.model_json_schema(schema_generator=_AsWritten)
    del schema["properties"]["file"]
    return json.dumps({"$schema": _AsWritten.schema_dialect} | schema, indent=1) + "\n"


if __name__ == "__main__":
    print(json_schema(), end="")
