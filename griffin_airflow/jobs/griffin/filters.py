"""A connector's `where` as a source's `partition` and `where`."""

import re
from typing import Any

from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.griffin.sql import split

_PATTERN = r"(?<!\\)#((?=[^#]*(?:[Yy]{2}|MM|[Dd]{2}|HH|mm))[YyMDdHms\W_]+?)#"
_PARTITION = re.compile(rf"\s*`?(\w+)`?\s*==?\s*(['\"]?){_PATTERN}\2\s*")


def row_filter(where: str, place: Place, *, commas_are_or: bool) -> dict[str, Any]:
    """Hive's comma-separated pieces are joined by OR, so that no row is read twice."""
    if not where.strip():
        return {}
    pieces = [p for p in split(where, "COMMA") if p.strip()] if commas_are_or else [where]
    where = " OR ".join(f"({piece})" for piece in pieces) if len(pieces) > 1 else "".join(pieces)
    partition, rest = {}, [where]
    if re.search(_PATTERN, where) and len(split(where, "OR")) == 1:
        rest = []
        for condition in split(where, "AND"):
            if (found := _PARTITION.fullmatch(condition)) and found[1] not in partition:
                partition[found[1]] = found[3]
            else:
                rest.append(condition)
    remaining = " AND ".join(rest)
    if re.search(_PATTERN, remaining):
        raise place.error(
            "a date pattern must stand as `column = #pattern#`, joined to the rest by AND; "
            "for other windows, use `partition` or `time_column` in a YAML job"
        )
    return {"partition": partition or None, "where": remaining.replace(r"\#", "#") or None}
