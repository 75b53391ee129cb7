"""Every measure against plain Python, on generated awkward rows, alone and in a backfill."""

import json
import math
import random
import re
import statistics
from collections import Counter
from datetime import timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

from griffin_airflow.metrics.documents import json_line
from tests.lake import MIDNIGHT, Lake, hour, hourly

HOURS = range(3)
SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "Phone No.": pa.string(),
        "größe `x`": pa.float64(),
        "price": pa.decimal128(7, 2),
        "seen": pa.timestamp("us", "UTC"),
        "team": pa.string(),
    }
)
PHONE, SIZE = "Phone No.", "größe `x`"
TEXTS = [
    None,
    "",
    "7",
    "007",
    "-3",
    "1.9",
    "1e3",
    "N/A",
    "日本語",
    "a'b\\",
    "😀",
    "99999999999",
    " 8 ",
]
SIZES = [None, 0.0, -0.0, 0.5, 2.25, -7.0, 1234.56, math.nan, math.inf, -math.inf]
PRICES = [None, *map(Decimal, ["0.10", "-0.19", "5.00", "99999.99"])]
COMPARED = [PHONE, SIZE, "price"]


def generate(seed, n):
    rng = random.Random(seed)
    source = [
        {
            "id": rng.choice([None, *range(40)]),
            PHONE: rng.choice(TEXTS),
            SIZE: rng.choice(SIZES),
            "price": rng.choice(PRICES),
            "seen": rng.choice([None, MIDNIGHT + timedelta(hours=n, seconds=rng.randrange(3000))]),
            "team": rng.choice(["a", "ß", None]),
        }
        for _ in range(90)
    ]
    target = [dict(row) for row in source if row["id"] not in (3, 4)] + source[:5]
    target += [source[0] | {"id": 1000 + n}]
    for row in rng.sample(target[:60], 25):
        column, values = rng.choice([(PHONE, TEXTS), (SIZE, SIZES), ("price", PRICES)])
        row[column] = rng.choice(values)
    return source, target


def key(row, columns):
    return tuple("NaN" if row[c] != row[c] else row[c] for c in columns)


def tally(rows, is_bad, good="complete", bad="incomplete"):
    count = sum(map(bool, map(is_bad, rows)))
    return {"total": len(rows), good: len(rows) - count, bad: count}


def duplication(rows, columns):
    sizes = Counter(key(row, columns) for row in rows).values()
    return {
        "total": len(rows),
        "duplicate": sum(n - 1 for n in sizes),
        "unique": sum(n == 1 for n in sizes),
        "non_unique": sum(n > 1 for n in sizes),
        "distinct": len(sizes),
    }


def accuracy(rows, target, holds):
    return tally(rows, lambda r: not any(holds(r, t) for t in target), "accurate", "inaccurate")


def keyed(rows, target):
    found = accuracy(
        rows, target, lambda r, t: key(r, ["id", *COMPARED]) == key(t, ["id", *COMPARED])
    )
    ours, theirs = Counter(r["id"] for r in rows), Counter(t["id"] for t in target)
    missing = sum(n for id_, n in ours.items() if id_ not in theirs)
    return found | {
        "missing": missing,
        "different": found["inaccurate"] - missing,
        "extra": sum(n for id_, n in theirs.items() if id_ not in ours),
        "duplicate_source_keys": sum(n > 1 for n in ours.values()),
        "duplicate_target_keys": sum(n > 1 for n in theirs.values()),
    }


def by_operator(op):
    def holds(row, other):
        ours, theirs = row["price"], other["price"]
        if row["id"] != other["id"]:
            return False
        if ours is None or theirs is None:
            return (ours is theirs) == (op != "!==") and op in ("==", ">=", "<=", "!==")
        return eval(f"theirs {op.replace('!==', '!=')} ours")

    match = ["id", {"source": "price", "target": "price", "op": op}]
    measure = {"type": "accuracy", "target": "tgt", "match": match}
    return measure, lambda rows, target: accuracy(rows, target, holds)


def profile(rows):
    found = {"total": len(rows)}
    texts = [row[PHONE] for row in rows if row[PHONE] is not None]
    found |= {
        f"{PHONE}.null_count": len(rows) - len(texts),
        f"{PHONE}.distinct_count": len(set(texts)),
        f"{PHONE}.max_col_len": max(map(len, texts)),
        f"{PHONE}.avg_col_len": statistics.mean(map(len, texts)),
        f"{PHONE}.min": None,
        f"{SIZE}.nan_count": sum(row[SIZE] != row[SIZE] for row in rows),
    }
    for column in ("id", SIZE, "price"):
        values = [float(r[column]) for r in rows if r[column] is not None]
        values = [value for value in values if math.isfinite(value)]
        mean = statistics.fmean(values)
        m2, m4 = (statistics.fmean((v - mean) ** power for v in values) for power in (2, 4))
        found |= {
            f"{column}.min": min(values),
            f"{column}.max": max(values),
            f"{column}.avg": mean,
            f"{column}.std_dev": statistics.stdev(values),
            f"{column}.kurtosis": m4 / m2**2 - 3,
        }
    return found


def is_int(text):
    return text is not None and re.fullmatch(r" *-?\d+ *", text) and abs(int(text)) < 2**31


def is_invalid(row):
    return not (
        (row[SIZE] is None or 0 <= row[SIZE] <= 2.25)
        and row[PHONE] is not None
        and re.fullmatch(r"[^/]{1,4}", row[PHONE])
        and row["price"] is not None
        and row["price"] >= Decimal("0.1")
        and row["team"] in ("a", "ß")
    )


CASES = {
    "filled": (
        {"type": "completeness", "columns": [PHONE], "condition": "id > 5"},
        lambda rows, _: tally(rows, lambda r: r[PHONE] is None or not (r["id"] or 0) > 5),
    ),
    "typed": (
        {"type": "schemaConformance", "columns": {PHONE: "int"}},
        lambda rows, _: tally(rows, lambda r: not is_int(r[PHONE])),
    ),
    "row by row": (
        {
            "type": "sparkSQL",
            "query": "select *, price * 2 p from src where id < 30",
            "bad": "p > 1",
        },
        lambda rows, _: tally(
            [r for r in rows if r["id"] is not None and r["id"] < 30],
            lambda r: r["price"] is None or r["price"] * 2 > 1,
        ),
    ),
    "grouping": (
        {
            "type": "sparkSQL",
            "query": "select team, id, count(*) n from src group by 1, 2",
            "bad": "n > 1",
        },
        lambda rows, _: tally(
            Counter(key(r, ["team", "id"]) for r in rows).values(), lambda n: n > 1
        ),
    ),
    "one key": ({"type": "duplication", "columns": SIZE}, lambda r, _: duplication(r, [SIZE])),
    "two keys": (
        {"type": "duplication", "columns": [PHONE, "team"]},
        lambda rows, _: duplication(rows, [PHONE, "team"]),
    ),
    "copied": (
        {"type": "accuracy", "target": "tgt", "match": ["id", *COMPARED]},
        lambda rows, target: accuracy(
            rows, target, lambda r, t: key(r, ["id", *COMPARED]) == key(t, ["id", *COMPARED])
        ),
    ),
    "griffin nulls": (
        {"type": "accuracy", "target": "tgt", "match": ["id", PHONE], "nulls_match": False},
        lambda rows, target: accuracy(
            rows,
            target,
            lambda r, t: (
                None not in key(r, ["id", PHONE]) and key(r, ["id", PHONE]) == key(t, ["id", PHONE])
            ),
        ),
    ),
    "keyed": ({"type": "accuracy", "target": "tgt", "key": "id", "match": COMPARED}, keyed),
    **{
        f"operator {n}": by_operator(op) for n, op in enumerate(["==", "!==", ">", ">=", "<", "<="])
    },
    "profile": (
        {"type": "profiling", "columns": ["id", *COMPARED]},
        lambda rows, _: profile(rows),
    ),
    "valid": (
        {
            "type": "validity",
            "rules": [
                {"column": SIZE, "min": 0, "max": 2.25, "allow_null": True},
                {"column": PHONE, "pattern": "[^/]*", "min_length": 1, "max_length": 4},
                {"column": "price", "min": 0.1},
                {"column": "team", "allowed": ["a", "ß"]},
            ],
        },
        lambda rows, _: tally(rows, is_invalid, "valid", "invalid"),
    ),
    "volume": ({"type": "volume"}, lambda rows, _: {"total": len(rows)}),
    "known": (
        {"type": "referential_integrity", "target": "tgt", "key": "id", "allow_null": True},
        lambda rows, target: tally(
            rows, lambda r: r["id"] not in [None, *(t["id"] for t in target)], "matched", "orphaned"
        ),
    ),
    "fresh": (
        {"type": "freshness", "column": "seen", "max_age": "1h"},
        lambda rows, _: {
            "age_seconds": -max(r["seen"].timestamp() for r in rows if r["seen"]) % 3600
        },
    ),
    "schema": (
        {"type": "schema_change", "columns": {"id": "long", PHONE: "int", "gone": "date"}},
        lambda rows, _: {"added": 4, "removed": 1, "retyped": 1},
    ),
}
SOURCES = {"src": hourly("src"), "tgt": hourly("tgt")}
MEASURES = [measure | {"name": name} for name, (measure, _) in CASES.items()]
DATA = [generate(seed=n, n=n) for n in HOURS]


@pytest.fixture(scope="module")
def lake(spark, tmp_path_factory):
    lake = Lake(spark, tmp_path_factory.mktemp("reference"))
    for n, (source, target) in enumerate(DATA):
        lake.partition("src", n, source, SCHEMA)
        lake.partition("tgt", n, target, SCHEMA)
    return lake


@pytest.fixture(scope="module")
def alone(lake):
    return lake.run(SOURCES, *MEASURES, at=1, quarantine={"path": "bad", "clean": True})


@pytest.fixture(scope="module")
def backfilled(lake):
    return lake.backfill(SOURCES, *(m | {"group_by": "team"} for m in MEASURES), hours=HOURS)


def check(figures, expected):
    assert {name: figures.metrics[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("name", CASES)
def test_alone(alone, name):
    assert alone[name].problem is None, alone[name].message
    check(alone[name].figures, CASES[name][1](*DATA[1]))
    assert json.loads(json.dumps(json_line(alone[name]), allow_nan=False))["tmst"] == hour(1).tmst


@pytest.mark.parametrize("name", CASES)
def test_in_a_backfill_and_by_group(backfilled, name):
    for results, (source, target) in zip(backfilled, DATA, strict=True):
        result = results[name]
        assert result.problem is None, result.message
        check(result.figures, CASES[name][1](source, target))
        assert [group.group for group in result.groups] == [{"team": t} for t in ("a", "ß", None)]
        for group in result.groups:
            expected = CASES[name][1](
                [r for r in source if r["team"] == group.group["team"]], target
            )
            about_keys = ("extra", "duplicate_source_keys", "duplicate_target_keys")
            check(group, {k: v for k, v in expected.items() if k not in about_keys})


def test_quarantined_rows_equal_the_counts(lake, alone):
    [path] = alone["valid"].records
    bad = lake.spark.read.parquet(path).collect()
    clean = lake.spark.read.parquet(path.replace("/src/bad/", "/src/clean/")).count()
    assert len(bad) + clean == len(DATA[1][0])
    reasons = Counter(reason for row in bad for reason in row["__broken"])
    for name, result in alone.items():
        if result.records == (path,):
            for cause, count in result.figures.causes.items():
                assert reasons[f"{name}: {cause}"] == count
            rows = [row for row in bad if any(r.startswith(f"{name}: ") for r in row["__broken"])]
            assert len(rows) == result.figures.bad
