"""What a worker process does for one call. Each function yields its results as they are ready."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd
from genson import SchemaBuilder

from griffin_airflow.profiler.page import render_page
from griffin_airflow.profiler.payload import profile_document
from griffin_airflow.profiler.profile import build_profile
from griffin_airflow.profiler.quality import Quality, inspect_quality
from griffin_airflow.profiler.records import EncodingError, parse_record, to_table
from griffin_airflow.profiler.settings import Settings

JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}


def schema_and_page(texts: list[str], settings: Settings) -> Iterator[bytes]:
    records = _parse(texts, settings, refused=())
    # First, so that input past a limit is refused before the slower inference.
    table = to_table(records, settings.limits)
    builder = SchemaBuilder()
    builder.add_schema({"type": "object", "properties": {}})
    for record in records:
        builder.add_object(record)
    yield builder.to_json().encode()
    yield render_page(build_profile(table, settings, row_values=True), None, settings).encode()


def schema_and_document(texts: list[str], settings: Settings) -> Iterator[bytes]:
    records = _parse(texts, settings, refused=(list, *JSON_TYPES))
    table = to_table(records, settings.limits, expand_arrays=True)
    yield json.dumps(_flat_schema(table)).encode()
    profile = build_profile(table, settings, row_values=True)
    document = profile_document(profile, [len(text.encode()) for text in texts])
    yield json.dumps(document, ensure_ascii=False, allow_nan=False).encode()


def quality(texts: list[str], schema: str, settings: Settings) -> Iterator[Quality]:
    yield inspect_quality(_parse(texts, settings, refused=(list,)), schema, settings)


def _parse(texts: list[str], settings: Settings, refused: tuple[type, ...]) -> list[Any]:
    records = []
    for number, text in enumerate(texts, 1):
        records.append(parse_record(text, f"record {number}", settings.limits))
        if isinstance(records[-1], refused):
            raise EncodingError(f"record {number} is not a JSON object; send one in each message")
    return records


def _flat_schema(table: pd.DataFrame) -> dict[str, Any]:
    properties = {}
    for name in table.columns:
        names = sorted(JSON_TYPES[kind] for kind in set(map(type, table[name].tolist())))
        types = [{"type": type_name} for type_name in names]
        properties[name] = types[0] if len(types) == 1 else {"anyOf": types}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "properties": properties,
    }
