"""The measures and steps that Griffin's rules translate to, in our own format."""

from datetime import timedelta

from tests.lake import MIDNIGHT, hourly


def test_a_query_has_bounds_a_score_and_a_row_cap(lake):
    lake.parquet("src", {"n": [3, 1, 2]})
    counts = "SELECT count(*) AS n, count_if(n > 2) AS big FROM src"
    results = lake.run(
        {"src": "src"},
        {
            "name": "one",
            "type": "query",
            "query": counts,
            "health": {"bounds": {"big": {"max": 0}}},
        },
        {"name": "scored", "type": "query", "query": counts, "total": "n", "bad": "big"},
        {"name": "many", "type": "query", "query": "SELECT n FROM src ORDER BY n DESC LIMIT 2"},
        {"name": "capped", "type": "query", "query": "SELECT n FROM src", "max_rows": 2},
    )
    assert results["one"].verdict.reasons == ("big is 1, above its maximum of 0",)
    assert (results["scored"].figures.total, results["scored"].figures.bad) == (3, 1)
    assert results["many"].figures.metrics == {"row_count": 2, "rows": [{"n": 3}, {"n": 2}]}
    assert "more than 2 rows" in results["capped"].message


def test_timeliness_of_timestamps_by_group(lake):
    ends = [MIDNIGHT + timedelta(minutes=n) for n in (1, 9)]
    lake.parquet("src", {"g": ["a", "b", "c"], "sent": [MIDNIGHT] * 3, "came": [*ends, None]})
    measure = {"type": "timeliness", "begin": "sent", "end": "came", "max_latency": "5m"}
    result = lake.one("src", measure | {"group_by": "g", "step": "5m"})
    steps = [{"step": 0, "count": 1}, {"step": 1, "count": 1}]
    metrics = {"total": 2, "avg": 300_000, "late": 1, "untimed": 1, "steps": steps}
    assert (result.figures.metrics, result.figures.total, result.figures.bad) == (metrics, 3, 2)
    assert lake.one("src", measure | {"allow_null": True}).figures.score == 50
    assert [verdict.status for verdict in result.group_verdicts] == [
        "healthy",
        "unhealthy",
        "unhealthy",
    ]


def test_a_union_and_a_condition_stay_within_each_window(lake):
    for hour, target in enumerate([[1, 9], [0]]):
        lake.partition("src", hour, {"id": [hour], "only_here": [0]})
        lake.partition("tgt", hour, {"id": target})
    lake.parquet("fixed", {"other": ["x"], "ID": [9]})
    sources = {"src": hourly("src", prepare={"union": "fixed"}), "tgt": hourly("tgt")}
    accuracy = {"type": "accuracy", "target": "tgt"}
    hours = lake.backfill(
        sources | {"fixed": "fixed"},
        accuracy | {"name": "condition", "condition": "abs(source.id) = target.id"},
        accuracy | {"name": "pairs", "match": "id"},
        hours=range(2),
    )
    assert [[r.figures.score for r in hour.values()] for hour in hours] == [[50, 50], [0, 0]]
