"""The web app inside Airflow's UI."""
