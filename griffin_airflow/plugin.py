from airflow.plugins_manager import AirflowPlugin


class GriffinPlugin(AirflowPlugin):
    name = "griffin"
