"""What Airflow loads in each of its processes, so it must stay light."""

from airflow.plugins_manager import AirflowPlugin

from griffin_airflow.macros import alert, partition, partition_filter, partition_path
from griffin_airflow.timetables import GriffinTimetable


class GriffinPlugin(AirflowPlugin):
    name = "griffin"
    timetables = [GriffinTimetable]  # noqa: RUF012
    macros = [alert, partition, partition_filter, partition_path]  # noqa: RUF012
