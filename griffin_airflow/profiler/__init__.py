"""Profiles and attribute quality of a sample: a pandas DataFrame or a list of JSON records."""

from griffin_airflow.profiler.page import profile_html
from griffin_airflow.profiler.quality import AttributeQuality, Quality, inspect_quality
from griffin_airflow.profiler.settings import Settings, load_settings

__all__ = [
    "AttributeQuality",
    "Quality",
    "Settings",
    "inspect_quality",
    "load_settings",
    "profile_html",
]
