"""Template macros, used as `{{ macros.griffin.partition("YYYYMMdd-HH", data_interval_start) }}`."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from griffin_airflow.jobs.partitions import columns_of, format_time
from griffin_airflow.jobs.windows import parse_time, wall_clock

if TYPE_CHECKING:
    from airflow.sdk.types import RuntimeTaskInstanceProtocol

ALERT_KEY = "griffin_alert"
Pattern = str | dict[str, str]


def partition(pattern: str, moment: datetime | str, timezone: str | None = None) -> str:
    """Such as `20170605-15`."""
    zone = ZoneInfo(timezone) if timezone else UTC
    return format_time(pattern, wall_clock(parse_time(str(moment), zone), zone))


def partition_path(pattern: Pattern, moment: datetime | str, timezone: str | None = None) -> str:
    """Such as `dt=20170605/hour=15`."""
    columns = columns_of(pattern).items()
    return "/".join(f"{name}={partition(part, moment, timezone)}" for name, part in columns)


def partition_filter(pattern: Pattern, moment: datetime | str, timezone: str | None = None) -> str:
    """Such as `dt = '20170605' AND hour = '15'`."""
    columns = columns_of(pattern).items()
    return " AND ".join(f"{name} = '{partition(part, moment, timezone)}'" for name, part in columns)


def alert(ti: "RuntimeTaskInstanceProtocol") -> str:
    """What a task found wrong and a link to its log, for the text of any notifier."""
    text = found_by(ti) or f"{ti.dag_id}: see the task {ti.task_id} of the run {ti.run_id}"
    return f"{text}\n{ti.log_url}"


def found_by(ti: "RuntimeTaskInstanceProtocol") -> str | None:
    found = ti.xcom_pull(task_ids=ti.task_id, key=ALERT_KEY, map_indexes=ti.map_index)
    return str(found) if found else None
