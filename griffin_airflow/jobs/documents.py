"""Reads a YAML or JSON file into plain values, within limits."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import yaml

from griffin_airflow.errors import InputError

MAX_BYTES = 2 * 1024 * 1024
MAX_DEPTH = 40
MAX_VALUES = 200_000
_TOO_DEEP = f"nests deeper than the limit of {MAX_DEPTH} levels"


class _Loader(yaml.CSafeLoader):
    """Plain scalars as people mean them: `NO`, `007`, `12:30` and dates all stay text."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key {key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


for _tag, _pattern in {
    "bool": "true|True|TRUE|false|False|FALSE",
    "null": "~|null|Null|NULL|",
    "int": "[-+]?(0|[1-9][0-9_]{0,60})",
    "float": r"[-+]?((0|[1-9][0-9]*)?\.[0-9]+([eE][-+]?[0-9]+)?|[1-9][0-9]*[eE][-+]?[0-9]+)",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$"), None)


def _check_yaml_limits(content: bytes) -> None:
    """Count events before anything is built, with each alias at its expanded size."""
    values = 0
    open_collections: list[tuple[str | None, int]] = []
    size_of: dict[str | None, int] = {}
    for event in yaml.parse(content, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, values))
            size_of[event.anchor] = MAX_VALUES  # Until it ends, an alias to it is endless.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_collections.pop()
            size_of[anchor] = values - before
        values += size_of.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(open_collections) > MAX_DEPTH:
            raise ValueError(_TOO_DEEP)
        if values > MAX_VALUES:
            raise ValueError(f"expands to more than the limit of {MAX_VALUES:,} values")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} is given twice")
    return mapping


def _check_depth(value: Any, depth: int = 0) -> None:
    if isinstance(value, dict | list):
        if depth >= MAX_DEPTH:
            raise ValueError(_TOO_DEEP)
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_depth(item, depth + 1)
    elif isinstance(value, str):
        value.encode()  # JSON can spell half of a surrogate pair, which is no text.


def parse_document(content: bytes, name: str) -> Any:
    """`name` says where the content came from, and its ending says whether it is JSON."""
    try:
        if len(content) > MAX_BYTES:
            raise ValueError(f"is larger than the limit of {MAX_BYTES // 2**20} MiB")
        if name.lower().endswith(".json"):
            document = json.loads(content, object_pairs_hook=_unique_keys)
            _check_depth(document)
            return document
        _check_yaml_limits(content)
        return yaml.load(content, _Loader)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{name}{line}: not valid YAML: {error.problem}") from None
    except (UnicodeError, yaml.YAMLError):
        raise InputError(f"{name}: is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{name}: {_TOO_DEEP}") from None
    except (ValueError, LookupError, AttributeError) as error:  # The last two: a wrong YAML tag.
        raise InputError(f"{name}: {error}") from None


def read_document(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    return parse_document(content, str(path))


def line_of(path: Path, place: Sequence[str | int]) -> int | None:
    """The line of the deepest part of `place` that the file has."""
    try:
        node, line = yaml.compose(path.read_bytes(), _Loader), None
    except (OSError, yaml.YAMLError):
        return None
    for step in place:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == step:
                    node, line = value, key.start_mark.line + 1
        elif isinstance(node, yaml.SequenceNode) and step in range(len(node.value)):
            node = node.value[int(step)]
            line = node.start_mark.line + 1
    return line
