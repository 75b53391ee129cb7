"""The SQL store's tables. Times are microseconds since the epoch."""

import sqlalchemy as sql

from griffin_airflow.metrics.stores.rows import FORMAT_VERSION

_SET_UP_LOCK = 0x6772_6966_6669_6E
_metadata = sql.MetaData()

formats = sql.Table(
    "griffin_format",
    _metadata,
    sql.Column("version", sql.Integer, primary_key=True, autoincrement=False),
)
series = sql.Table(
    "griffin_series",
    _metadata,
    sql.Column("job", sql.Text, primary_key=True),
    sql.Column("measure", sql.Text, primary_key=True),
)
"""Every measure that has results, so that finding each one's latest needs no scan."""
results = sql.Table(
    "griffin_results",
    _metadata,
    sql.Column("job", sql.Text, primary_key=True),
    sql.Column("start_us", sql.BigInteger, primary_key=True),
    sql.Column("end_us", sql.BigInteger, primary_key=True),
    sql.Column("measure", sql.Text, primary_key=True),
    sql.Column("measured_us", sql.BigInteger, nullable=False),
    sql.Column("type", sql.Text, nullable=False),
    sql.Column("organization", sql.Text),
    sql.Column("dag_id", sql.Text),
    sql.Column("status", sql.Text, nullable=False),
    sql.Column("score", sql.Double),
    sql.Column("total", sql.BigInteger),
    sql.Column("bad", sql.BigInteger),
    sql.Column("value", sql.Double),
    sql.Column("low", sql.Double),
    sql.Column("high", sql.Double),
    sql.Column("anomalous", sql.Boolean, nullable=False),
    sql.Column("provisional", sql.Boolean, nullable=False),
    sql.Column("measuring", sql.Boolean, nullable=False),
    sql.Column("revision", sql.BigInteger, nullable=False),
    sql.Column("document", sql.Text, nullable=False),
    # A measure's series can be read from this index alone.
    sql.Index(
        "griffin_results_series",
        *("job", "measure", "start_us", "end_us", "status", "measuring", "revision"),
        *("value", "low", "high", "anomalous"),
    ),
)


def set_up(connection: sql.Connection) -> int:
    """Create the tables unless they exist, and return their format version."""
    if not sql.inspect(connection).has_table(formats.name):
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_SET_UP_LOCK)))
        _metadata.create_all(connection)
    version = connection.scalar(sql.select(sql.func.max(formats.c.version)))
    if version is None:
        connection.execute(formats.insert().values(version=FORMAT_VERSION))
    return version or FORMAT_VERSION
