"""Compares two Kafka topics every minute. It needs the connection `kafka_default`."""

from griffin_airflow import create_dag

dag = create_dag("../example_configs/streaming/topics.yaml")  # An Airflow DAG.
