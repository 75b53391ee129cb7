"""The leaves of a JSON Schema."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from griffin_airflow.profiler.schemas.attributes import Attribute, Reader, SchemaError, read_branch

Node = dict[str, Any]
# One shape that a node allows, and the references followed to reach it.
Alternative = tuple[Node, frozenset[str]]
CONTAINER_KEYWORDS = {
    "properties": dict,
    **dict.fromkeys(["required", "expectations", "allOf", "anyOf", "oneOf"], list),
}


class JsonSchemaReader(Reader):
    def read(self, root: Node) -> Iterator[Attribute]:
        self.root = root
        shapes = self._shapes(root, "", frozenset("#"))
        if len(shapes) != 1 or not (
            "properties" in shapes[0][0] or shapes[0][0].get("type") == "object"
        ):
            raise SchemaError("the schema describes neither one JSON object nor an Avro record")
        return self._children(shapes[0], "", 1)

    def _children(self, parent: Alternative, prefix: str, depth: int) -> Iterator[Attribute]:
        self.step(depth)
        node, followed = parent
        for name, child in node.get("properties", {}).items():
            path = prefix + name
            shapes = self._shapes(child, path, followed)
            if len(shapes) == 1 and shapes[0][0].get("properties"):
                yield from self._children(shapes[0], f"{path}/", depth + 1)
                continue
            branches = tuple(read_branch(shape.get("type"), shape, path) for shape, _ in shapes)
            required = name in node.get("required", []) and branches[0].kind != "null"
            expectations = [item for shape, _ in shapes for item in shape.get("expectations", [])]
            yield Attribute(path, required, branches, expectations)

    def _shapes(self, node: Any, path: str, followed: frozenset[str]) -> list[Alternative]:
        """A nullable node counts as its other alternatives."""
        shapes = self._expand(node, path, followed, 1)
        return [shape for shape in shapes if shape[0].get("type") != "null"] or shapes[:1]

    def _expand(
        self, node: Any, path: str, followed: frozenset[str], depth: int
    ) -> list[Alternative]:
        """Spell out references, combinators and lists of types."""
        self.step(depth)
        if isinstance(node, bool):
            return [({} if node else {"type": "null"}, followed)]
        _check_keywords(node, path)
        own = {k: v for k, v in node.items() if k not in ("$ref", "allOf", "anyOf", "oneOf")}
        types = own.get("type")
        shapes = [(own, followed)]
        if isinstance(types, list) and types:
            shapes = [({**own, "type": name}, followed) for name in types]

        # Every group must hold, and within a group any one member.
        groups = [([part], followed) for part in node.get("allOf", [])]
        groups += [(node[key], followed) for key in ("anyOf", "oneOf") if node.get(key)]
        reference = str(node.get("$ref", ""))
        # A remote or recursive reference stays a leaf with no type. Nothing is fetched.
        if reference.startswith("#") and reference not in followed:
            groups.append(([self._resolve(reference, path)], followed | {reference}))
        for members, trail in groups:
            options = [o for part in members for o in self._expand(part, path, trail, depth + 1)]
            shapes = [self._merge(shape, option) for shape in shapes for option in options]
        return shapes

    def _merge(self, first: Alternative, second: Alternative) -> Alternative:
        self.step(1)
        one, other = first[0], second[0]
        merged = other | one
        for key in one.keys() & other.keys():
            if key in ("required", "expectations"):
                merged[key] = one[key] + other[key]
            elif key == "properties":
                both = one[key].keys() & other[key].keys()
                shared = {name: {"allOf": [one[key][name], other[key][name]]} for name in both}
                merged[key] = one[key] | other[key] | shared
            elif key in ("minimum", "maximum") and {type(one[key]), type(other[key])} <= {
                int,
                float,
            }:
                merged[key] = (max if key == "minimum" else min)(one[key], other[key])
        return merged, first[1] | second[1]

    def _resolve(self, reference: str, path: str) -> Any:
        target: Any = self.root
        try:
            for part in unquote(reference).removeprefix("#").removeprefix("/").split("/"):
                key = part.replace("~1", "/").replace("~0", "~")
                target = target[int(key) if isinstance(target, list) else key]
        except (LookupError, TypeError, ValueError):
            raise SchemaError(f"$ref {reference!r} points at nothing", path) from None
        return target


def _check_keywords(node: Any, path: str) -> None:
    if not isinstance(node, dict):
        raise SchemaError("its schema must be an object", path)
    for key, container in CONTAINER_KEYWORDS.items():
        if key in node and not isinstance(node[key], container):
            raise SchemaError(
                f"{key} must be {'a list' if container is list else 'an object'}", path
            )
