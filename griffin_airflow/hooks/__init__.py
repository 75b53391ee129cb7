"""Turns Airflow connections into the things that they name."""
