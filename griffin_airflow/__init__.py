"""Data-quality measures for Airflow 3, run on Spark."""

__version__ = "0.1.0"
