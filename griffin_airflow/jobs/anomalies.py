"""Checks of a metric against its own history."""

from griffin_airflow.jobs.fields import Model, Text


class AnomalyCheck(Model):
    metric: Text = "total"
