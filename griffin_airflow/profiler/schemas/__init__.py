"""Reads a JSON Schema or an Avro schema into the attributes that it declares."""

from pydantic_core import from_json

from griffin_airflow.profiler.schemas.attributes import Attribute, SchemaError
from griffin_airflow.profiler.schemas.avro import AvroReader
from griffin_airflow.profiler.schemas.json_schema import JsonSchemaReader
from griffin_airflow.profiler.settings import Limits

__all__ = ["Attribute", "SchemaError", "read_schema"]


def read_schema(text: str, limits: Limits) -> dict[str, Attribute]:
    try:
        root = from_json(text)
    except ValueError as error:
        raise SchemaError(f"the schema is not JSON: {error}") from None
    if not isinstance(root, dict):
        raise SchemaError("the schema must be a JSON object")
    is_avro = root.get("type") == "record" or ("fields" in root and "properties" not in root)
    reader = AvroReader(limits) if is_avro else JsonSchemaReader(limits)
    return {attribute.path: attribute for attribute in reader.read(root)}
