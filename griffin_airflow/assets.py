"""The asset that a job's gate updates for each healthy window."""

from airflow.sdk import Asset


def healthy_asset(job_name: str) -> Asset:
    """Schedule a DAG on this. Its Griffin tasks then take the window that the event carries."""
    return Asset(f"griffin.{job_name}")
