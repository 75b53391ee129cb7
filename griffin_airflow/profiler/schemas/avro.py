"""The leaves of an Avro record."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, time
from decimal import Decimal
from typing import Any

from griffin_airflow.profiler.schemas.attributes import (
    Attribute,
    Branch,
    Reader,
    SchemaError,
    read_branch,
)

Node = dict[str, Any]


class AvroReader(Reader):
    def read(self, root: Node) -> Iterator[Attribute]:
        self.named: dict[str, Node] = {}
        self._collect_names(root, "")
        return self._fields(root, "", (id(root),))

    def _collect_names(self, node: Any, namespace: str) -> None:
        """A field may use a type first defined anywhere, even inside an array or a union."""
        if isinstance(node, list):
            for member in node:
                self._collect_names(member, namespace)
        elif isinstance(node, dict):
            if node.get("type") in ("record", "enum", "fixed"):
                prefix, _, name = str(node.get("name")).rpartition(".")
                namespace = prefix or str(node.get("namespace", namespace))
                self.named[name] = self.named[f"{namespace}.{name}"] = node
            for key in ("type", "fields", "items", "values"):
                self._collect_names(node.get(key), namespace)

    def _fields(self, record: Node, prefix: str, ancestors: tuple[int, ...]) -> Iterator[Attribute]:
        fields = record.get("fields")
        if not isinstance(fields, list) or not all(
            isinstance(field, dict) and isinstance(field.get("name"), str) and field.get("type")
            for field in fields
        ):
            raise SchemaError("a record needs fields, each with a name and a type", prefix[:-1])
        for field in fields:
            self.step(len(ancestors))
            path = prefix + field["name"]
            node = self._type_of(field["type"])
            if node.get("type") == "record" and id(node) not in ancestors:
                yield from self._fields(node, f"{path}/", (*ancestors, id(node)))
                continue
            branch = _branch(node, field, path)
            required = not isinstance(field["type"], list) and branch.kind != "null"
            yield Attribute(path, required, (branch,), field.get("expectations", []))

    def _type_of(self, declared: Any) -> Node:
        if isinstance(declared, list):
            declared = next((member for member in declared if member != "null"), "null")
        if isinstance(declared, dict):
            return declared
        return self.named.get(str(declared), {"type": declared})


def _branch(node: Node, field: Node, path: str) -> Branch:
    branch = read_branch(node.get("type"), node | field, path)
    if node.get("type") == "enum":
        if not isinstance(node.get("symbols"), list):
            raise SchemaError("an enum needs a list of symbols", path)
        return replace(branch, symbols=frozenset(map(str, node["symbols"])))
    # Decoders hand over a logical type either raw or as the value that it stands for.
    logical = str(node.get("logicalType"))
    if logical == "decimal":
        return replace(branch, also_accepts=(int, float, Decimal))
    if logical == "date" or "time" in logical:
        return replace(branch, also_accepts=(date, time))
    return branch
