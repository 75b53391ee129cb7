"""Words results for the notifiers that Airflow already has."""
