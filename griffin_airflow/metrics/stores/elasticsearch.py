"""Results in one index of Elasticsearch or OpenSearch."""

import json
from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256

from griffin_airflow.errors import StoreError
from griffin_airflow.jobs.windows import Window
from griffin_airflow.metrics.results import Result
from griffin_airflow.metrics.stores import rows
from griffin_airflow.metrics.stores.base import Store
from griffin_airflow.metrics.stores.elasticsearch_client import Client, Json, Server
from griffin_airflow.metrics.stores.points import Point

_PAGE = 2000
_FIELDS = {
    "keyword": (
        "job",
        "measure",
        "window",
        "type",
        "organization",
        "dag_id",
        "status",
        "series",
        "newest_of",
        "newest_id",
    ),
    "long": ("start_us", "end_us", "measured_us", "total", "bad", "revision"),
    "double": ("score", "value", "low", "high"),
    "boolean": ("provisional", "measuring", "anomalous"),
    "date": ("@timestamp",),
}
# Metrics live in `document` as JSON text, so their names and types never reach the mapping.
_MAPPING = {
    "_meta": {"griffin_format": rows.FORMAT_VERSION},
    "dynamic": "strict",
    "properties": {
        "document": {"type": "text", "index": False},
        **{name: {"type": kind} for kind, names in _FIELDS.items() for name in names},
    },
}
_DOCUMENTS = {"_source": ["document", "measuring"]}
_NO_INDEX = {"index_not_found_exception"}
_CONFLICT = {"version_conflict_engine_exception"}
_GONE = {"document_missing_exception"}


class ElasticsearchStore(Store):
    """Connects when it is first used, and creates its index when it first writes."""

    def __init__(self, server: Server) -> None:
        self._client = Client(server)
        self._index = server.index
        self.name = self._client.name
        self._is_checked = False

    def search(self, request: Json) -> Json:
        """A search's whole answer, never a partial one. Empty if nothing was ever stored."""
        if not (self._is_checked or self._check_index()):
            return {}
        path = f"/{self._index}/_search?allow_partial_search_results=false"
        return self._client.call("POST", path, request, allow=_NO_INDEX) or {}

    def write(self, results: Sequence[Result]) -> None:
        if not results:
            return
        # Checked every time: a write to a deleted index would bring it back with no mapping.
        if not self._check_index():
            settings = {"number_of_shards": 1, "auto_expand_replicas": "0-1"}
            index = {"settings": settings, "mappings": _MAPPING}
            raced = {"resource_already_exists_exception"}
            self._client.call("PUT", f"/{self._index}", index, allow=raced)
        written = rows.rows_of(results)
        actions = [({"index": {"_id": _id(row)}}, _source(row)) for row in written]
        newest = {_series(row): row for row in written}
        # Pointers go first: one that leads nowhere is noticed, and one left behind is not.
        self._client.bulk(self._index, [*map(_pointer, newest.values()), *actions], allow=_CONFLICT)

    def revise(self, changes: Sequence[tuple[Result, Result]]) -> None:
        for batch in rows.batches(changes):
            before = [rows.row_of(old) for old, _ in batch]
            path = f"/{self._index}/_mget?_source=measured_us,revision"
            answer = self._client.call("POST", path, {"ids": list(map(_id, before))}) or {}
            actions = []
            for (_, new), old, now in zip(batch, before, answer["docs"], strict=True):
                if now.get("found") and now["_source"].items() <= old.items():
                    if_unchanged = {f"if{k}": now[k] for k in ("_seq_no", "_primary_term")}
                    fields = rows.row_of(new)
                    del fields["measuring"]
                    actions.append(({"update": {"_id": _id(old), **if_unchanged}}, {"doc": fields}))
            self._client.bulk(self._index, actions, allow=_CONFLICT)

    def mark_measuring(self, job: str, measures: Sequence[str], windows: Sequence[Window]) -> None:
        if not self._check_index():
            return
        keys = [
            {"job": job, "measure": measure, **_span(window)}
            for window in windows
            for measure in measures
        ]
        mark = {"doc": {"measuring": True}}
        actions = [({"update": {"_id": _id(key), "retry_on_conflict": 20}}, mark) for key in keys]
        self._client.bulk(self._index, actions, allow=_GONE)

    def read(self, job: str, windows: Sequence[Window]) -> list[Result]:
        names = sorted({_window_name(_span(window)) for window in windows})
        return rows.in_order(
            result
            for batch in rows.batches(names, 10_000)
            for result in self._select([{"term": {"job": job}}, {"terms": {"window": batch}}])
        )

    def history(
        self,
        job: str,
        measure: str | None = None,
        *,
        start: datetime | None = None,
        end: datetime | None = None,
        limit: int | None = None,
        oldest: bool = False,
    ) -> list[Result]:
        filters = _within(job, measure, start, end)
        return rows.in_order(self._select(filters, limit, "asc" if oldest else "desc"))

    def checksum(
        self, job: str, measure: str, *, start: datetime | None = None, end: datetime | None = None
    ) -> int:
        query = {"bool": {"filter": _within(job, measure, start, end)}}
        total = {"revisions": {"sum": {"field": "revision"}}}
        answer = self.search({"size": 0, "query": query, "aggs": total})
        return int(answer["aggregations"]["revisions"]["value"]) if answer else 0

    def latest(self) -> list[Result]:
        request: Json = {
            "query": {"exists": {"field": "newest_of"}},
            "sort": [{"newest_of": "asc"}],
        }
        pointers = [hit["_source"] for hit in self._hits(request)]
        found: list[Json] = []
        for batch in rows.batches(pointers, _PAGE):
            path = f"/{self._index}/_mget?_source=document,measuring"
            answer = self._client.call("POST", path, {"ids": [p["newest_id"] for p in batch]}) or {}
            pairs = list(zip(batch, answer["docs"], strict=True))
            found += (hit for _, hit in pairs if hit.get("found"))
            if deleted := [pointer["newest_of"] for pointer, hit in pairs if not hit.get("found")]:
                request = _request([{"terms": {"series": deleted}}], "desc")
                request |= {"collapse": {"field": "series"}, "size": len(deleted), **_DOCUMENTS}
                found += self.search(request)["hits"]["hits"]
        return rows.in_order(rows.result_of(**hit["_source"]) for hit in found)

    def points(
        self,
        job: str,
        measure: str | None = None,
        *,
        start: datetime | None = None,
        end: datetime | None = None,
        limit: int,
    ) -> list[Point]:
        request = _request(_within(job, measure, start, end), "desc")
        names = Point._fields[len(rows.ORDER) :]
        request |= {"stored_fields": "_none_", "docvalue_fields": names}
        return [
            Point._make([*hit["sort"], *(hit["fields"].get(name, [None])[0] for name in names)])
            for hit in reversed(self._hits(request, limit))
        ]

    def delete(self, job: str, measure: str | None = None) -> None:
        query = {"query": {"bool": {"filter": _within(job, measure, None, None)}}}
        if self._check_index():
            path = f"/{self._index}/_delete_by_query?refresh=true&conflicts=proceed"
            if (self._client.call("POST", path, query) or {}).get("failures"):
                raise StoreError(f"{self.name} deleted only some of the results; try again")

    def stop_retrying(self) -> None:
        self._client.retries = 0

    def close(self) -> None:
        self._client.close()

    def _check_index(self) -> bool:
        """Whether the index exists. One that is not ours, or is too new, is an error."""
        answer = self._client.call("GET", f"/{self._index}/_mapping", allow=_NO_INDEX)
        for index in (answer or {}).values():
            if not (version := index["mappings"].get("_meta", {}).get("griffin_format")):
                raise StoreError(
                    f"{self.name} is an index that griffin-airflow did not create; name another "
                    "with `index` in the connection's extra"
                )
            rows.check_format(version, self.name)
        self._is_checked = bool(answer)
        return self._is_checked

    def _select(
        self, filters: list[Json], limit: int | None = None, order: str = "asc"
    ) -> list[Result]:
        hits = self._hits(_request(filters, order) | _DOCUMENTS, limit)
        return [rows.result_of(**hit["_source"]) for hit in hits]

    def _hits(self, request: Json, limit: int | None = None) -> list[Json]:
        request = request | {"track_total_hits": False}
        found: list[Json] = []
        while size := _PAGE if limit is None else min(_PAGE, limit - len(found)):
            hits = self.search(request | {"size": size}).get("hits", {}).get("hits", [])
            found += hits
            if len(hits) < size:
                break
            request["search_after"] = hits[-1]["sort"]
        return found


def _span(window: Window) -> rows.Row:
    return {"start_us": rows.microseconds(window.start), "end_us": rows.microseconds(window.end)}


def _window_name(row: rows.Row) -> str:
    return f"{row['start_us']}/{row['end_us']}"


def _id(row: rows.Row) -> str:
    return sha256(json.dumps([row[name] for name in rows.KEY]).encode()).hexdigest()[:32]


def _source(row: rows.Row) -> Json:
    return row | {
        "window": _window_name(row),
        "series": _series(row),
        "@timestamp": row["start_us"] // 1000,
    }


def _series(row: rows.Row) -> str:
    return json.dumps([row["job"], row["measure"]])


def _pointer(row: rows.Row) -> tuple[Json, Json]:
    """Names a measure's newest result. Its version is the time, so an older one cannot win."""
    name = sha256(_series(row).encode()).hexdigest()
    version = {"version": 2**62 + row["start_us"], "version_type": "external_gte"}
    return {"index": {"_id": name, **version}}, {"newest_of": _series(row), "newest_id": _id(row)}


def _request(filters: list[Json], order: str) -> Json:
    return {"query": {"bool": {"filter": filters}}, "sort": [{name: order} for name in rows.ORDER]}


def _within(
    job: str, measure: str | None, start: datetime | None, end: datetime | None
) -> list[Json]:
    filters: list[Json] = [{"term": {"job": job}}]
    if measure is not None:
        filters.append({"term": {"measure": measure}})
    for bound, moment in (("gte", start), ("lt", end)):
        if moment:
            filters.append({"range": {"start_us": {bound: rows.microseconds(moment)}}})
    return filters
