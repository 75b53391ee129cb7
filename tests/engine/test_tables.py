"""Hive tables in a real metastore, a real PostgreSQL, and windows cut by a timestamp."""

from datetime import UTC, date, datetime

import psycopg
import pytest
from sqlalchemy import make_url

VOLUME = {"type": "volume"}
HOURLY = {"interval": "1h"}


def totals(results):
    return [(r["volume"].status, r["volume"].figures.metrics.get("total")) for r in results]


@pytest.mark.slow
def test_hive_partitions(lake):
    assert lake.spark.conf.get("spark.sql.catalogImplementation") == "hive"
    for statement in (
        "create database dw",
        "create table dw.orders (id int) partitioned by (day string, hr string) stored as orc",
        "insert into dw.orders partition (day = '2026-01-01', hr = '0') values (1), (2)",
        "insert into dw.orders partition (day = '2026-01-01', hr = '01') values (3)",
        "alter table dw.orders add partition (day = '2026-01-01', hr = '02')",
    ):
        lake.spark.sql(statement)
    source = {"table": "dw.orders", "partition": {"day": "YYYY-MM-dd", "hr": "HH"}}
    assert totals(lake.backfill({"src": source}, VOLUME, hours=range(4))) == [
        ("healthy", 2), ("healthy", 1), ("empty", 0), ("missing", None),
    ]  # fmt: skip
    assert "`dw`.`odrers` cannot be found" in lake.one({"table": "dw.odrers"}, VOLUME).message


def test_windows_cut_by_a_time_column(lake):
    times = [datetime(2026, 1, 1, h, m, tzinfo=UTC) for h, m in [(0, 0), (0, 59), (1, 0), (3, 0)]]
    columns = {
        "instant": times,
        "wall": [time.replace(tzinfo=None) for time in times],
        "text": [time.isoformat() for time in times],
        "millis": [int(time.timestamp() * 1000) for time in times],
    }
    lake.parquet("src", columns | {"day": [date(2026, 1, 1)] * 4, "junk": ["soon"] * 4})

    def cut(column, **more):
        source = {"path": "src", "time_column": column, **more}
        return lake.backfill({"src": source}, VOLUME, hours=range(3), schedule=HOURLY)

    for column in columns:
        found = cut(column, **({"time_format": "epoch_millis"} if column == "millis" else {}))
        assert totals(found) == [("healthy", 2), ("healthy", 1), ("empty", 0)]
    assert totals(cut("day")) == [("healthy", 4)] * 3
    for column in ("millis", "junk"):
        assert "set `time_format`" in cut(column)[0]["volume"].message


@pytest.mark.slow
def test_jdbc_pushes_the_window_down(lake, postgres_url):
    url = make_url(postgres_url)
    with psycopg.connect(url.set(drivername="postgresql").render_as_string(False)) as database:
        # Dividing by zero shows if the database is ever asked for a row of another window.
        database.execute("""
            create view jdbc_orders as
            select 1 / (n - 5) as poison, n as hr, '20260101' as dt,
              timestamptz '2026-01-01 00:30Z' + n * interval '1 hour' as instant,
              timestamp '2026-01-01 00:30' + n * interval '1 hour' as wall
            from unnest(array[0, 0, 1, 5]) as n""")
    options = {
        "url": f"jdbc:postgresql://{url.host}:{url.port}/{url.database}",
        "user": url.username,
        "password": url.password or "",
        "driver": "org.postgresql.Driver",
    }

    def run(**window):
        source = {"jdbc": {"conn_id": "db"}, "table": "jdbc_orders", **window}
        more = {"hours": range(3), "schedule": HOURLY, "connections": {"db": options}}
        return lake.backfill({"src": source}, VOLUME, **more)

    found = [("healthy", 2), ("healthy", 1)]
    assert totals(run(time_column="instant")) == [*found, ("empty", 0)]
    assert totals(run(time_column="wall")) == [*found, ("empty", 0)]
    assert totals(run(partition={"dt": "YYYYMMdd", "hr": "HH"})) == [*found, ("missing", None)]
    assert run()[0]["volume"].status == "error"


def test_any_other_spark_format_by_name(lake):
    lake.text("a.xml", "<rows><row><a>1</a></row><row><a>2</a></row></rows>")
    source = {"path": "a.xml", "format": "xml", "options": {"rowTag": "row"}}
    assert lake.one(source, VOLUME).figures.metrics == {"total": 2}
    assert "delta" in lake.one({"path": "a", "format": "delta"}, VOLUME).message


def test_a_source_can_be_a_query_over_the_others(lake):
    lake.parquet("raw", {"a": range(5)})
    sources = {
        "big": {"query": "select * from raw where a > 2"},
        "raw": {"path": "raw", "where": "a < 4"},
    }
    assert lake.run(sources, VOLUME)["volume"].figures.metrics == {"total": 1}
    assert "in terms of itself" in lake.one({"query": "select * from src"}, VOLUME).message
