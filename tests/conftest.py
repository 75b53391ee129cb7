import os

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.servers.fixtures"]

os.environ |= {"GX_ANALYTICS_ENABLED": "false", "SPARK_LOCAL_IP": "127.0.0.1", "TZ": "UTC"}
os.environ.pop("SPARK_REMOTE", None)
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """One local Spark for all tests, with a Hive metastore, Avro, Kafka and a JDBC driver."""
    from griffin_airflow.engine.session import spark_session
    from griffin_airflow.jobs.job import Job

    home = tmp_path_factory.mktemp("spark")
    metastore = f"jdbc:derby:;databaseName={home}/metastore;create=true"
    kafka = {"format": "kafka", "options": {"subscribe": "t"}}
    job = Job(
        name="tests",
        sources={"avro": {"path": "a.avro"}, "hive": {"table": "t"}, "kafka": kafka},
        measures=[{"name": "rows", "type": "volume", "source": "avro"}],
        spark={
            "conf": {
                "spark.sql.warehouse.dir": f"{home}/warehouse",
                "spark.sql.shuffle.partitions": 2,
                "spark.hadoop.javax.jdo.option.ConnectionURL": metastore,
                # Tests run many tiny queries, for which the optimising compiler never pays.
                "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC "
                f"-XX:ReservedCodeCacheSize=256m -Dderby.system.home={home}",
            }
        },
    )
    with spark_session(job, {"postgres": {"url": "jdbc:postgresql:"}}) as session:
        yield session


@pytest.fixture
def lake(spark, tmp_path):
    from tests.lake import Lake

    return Lake(spark, tmp_path)
