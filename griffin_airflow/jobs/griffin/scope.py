"""What the rules of one job can read, and the names that they have used."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from griffin_airflow.jobs.fields import nearest
from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.griffin.sql import over_views
from griffin_airflow.jobs.queries import tables_read

Fields = dict[str, Any]


def _free(wanted: str, taken: Iterable[str]) -> str:
    name, used = re.sub(r"[^\w .-]|^\W", "_", wanted)[:150], {name.lower() for name in taken}
    candidates = (name if n == 1 else f"{name}_{n}" for n in count(1))
    return next(candidate for candidate in candidates if candidate.lower() not in used)


@dataclass
class Scope:
    sources: dict[str, Fields]
    data_sources: list[str]
    """The baseline comes first."""
    measures: list[Fields] = field(default_factory=list)
    _views: dict[str, str] = field(default_factory=dict)
    """The source that stands for each rule's result. A later result hides an earlier one."""
    _origins: dict[str, str] = field(default_factory=dict)
    """For each source that a rule added, the data source that it comes from."""

    def data_source(self, name: str, position: int, place: Place) -> str:
        """The named one, or the one at this position."""
        if not name and position >= len(self.data_sources):
            raise place.error("the rule needs a second data source")
        name = name or self.data_sources[position]
        if name not in self.data_sources:
            raise place.error(f"unknown source {name!r}; {nearest(name, self.data_sources)}")
        return name

    def resolved(self, query: str) -> str:
        return over_views(query, {v: self._views[v] for v in tables_read(query, self._views)})

    def origin(self, query: str) -> str:
        """The data source whose being empty makes this query's result empty of meaning."""
        read = {self._origins.get(name, name) for name in tables_read(query, self.sources)}
        return next((name for name in self.data_sources if name in read), self.data_sources[0])

    def can_read(self, name: str) -> bool:
        return name.lower() in (*self._views, *map(str.lower, self.data_sources))

    def add_source(self, wanted: str, query: str, *steps: Any) -> str:
        name, origin = _free(wanted, self.sources), self.origin(query)
        self.sources[name], self._origins[name] = {"query": query, "prepare": steps}, origin
        return name

    def add_view(self, name: str, query: str, *steps: Any) -> str:
        self._views[name.lower()] = self.add_source(name, query, *steps)
        return self._views[name.lower()]

    def add_measure(self, wanted: str, fields: Fields, out: Fields) -> None:
        if out.get("records"):
            files = (measure["out"].get("records") or "" for measure in self.measures)
            out["records"] = _free(out["records"], [*files, "_START", "_METRICS", "_FINISH"])
        name = _free(wanted, (measure["name"] for measure in self.measures))
        self.measures.append({"name": name, **fields, "out": out})

    def drop_unread_sources(self) -> None:
        texts = [m.get("query", "") for m in self.measures]
        texts += [m["out"].get("query", "") for m in self.measures]
        needed = {measure["source"] for measure in self.measures}
        needed.update(name for text in texts if text for name in tables_read(text, self._origins))
        for name in reversed(self._origins):
            if name in needed:
                needed.update(tables_read(self.sources[name]["query"], self._origins))
            else:
                del self.sources[name]
