"""Java's time zone ids as IANA names."""

import re
from zoneinfo import available_timezones

from griffin_airflow.jobs.griffin.places import Place

# Zones that keep one fractional offset all year, and Java's short ids that IANA lacks.
_OTHERS = {
    "+03:30": "Asia/Tehran", "+04:30": "Asia/Kabul", "+05:30": "Asia/Kolkata",
    "+05:45": "Asia/Kathmandu", "+06:30": "Asia/Yangon", "+09:30": "Australia/Darwin",
    "PST": "America/Los_Angeles", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
    "JST": "Asia/Tokyo", "IST": "Asia/Kolkata",
}  # fmt: skip


def iana_zone(java_id: str, place: Place) -> str:
    name = java_id.strip()
    if offset := re.fullmatch(r"(?:GMT|UTC)([-+])(\d\d?)(?::?(\d\d))?", name):
        sign, hours, minutes = offset[1], int(offset[2]), int(offset[3] or 0)
        if minutes:
            name = f"{sign}{hours:02}:{minutes:02}"
        else:  # These names have the opposite sign.
            name = f"Etc/GMT{'-' if sign == '+' else '+'}{hours}" if hours else "UTC"
    name = _OTHERS.get(name, name)
    if name not in available_timezones():
        raise place.error(f"{java_id!r} is not a time zone such as GMT+8:00 or Asia/Shanghai")
    return name
