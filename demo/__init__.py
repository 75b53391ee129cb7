"""A generated lake and a real Airflow to try the package on."""
