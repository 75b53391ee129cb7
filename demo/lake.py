"""A small lake of hourly orders, their copy in a warehouse, and the customers."""

import csv
from datetime import UTC, datetime, timedelta
from math import cos, tau
from pathlib import Path
from random import Random

import pyarrow as pa
from pyarrow import parquet

FIRST_HOUR = datetime(2026, 1, 1, tzinfo=UTC)
DAMAGED_HOUR = FIRST_HOUR + timedelta(hours=2)
ORDERS_PER_HOUR = 1000
CUSTOMERS = 200
Orders = list[dict[str, object]]


def build(
    folder: Path, start: datetime = FIRST_HOUR, hours: int = 24, *, lively: bool = False
) -> None:
    """In the damaged hour, 40 orders never reach the warehouse and 25 have no email.

    A lively lake has a daily rhythm and the faults of `_with_incidents`, timed from now.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "customers.csv").open("w", newline="") as file:
        rows = [(number, f"Customer {number}") for number in range(CUSTOMERS)]
        csv.writer(file).writerows([("id", "name"), *rows])
    for hour in (start + timedelta(hours=n) for n in range(hours)):
        orders = copied = _orders(hour)
        if hour == DAMAGED_HOUR:
            for order in orders[-25:]:
                order["email"] = None
            copied = orders[40:]
        if lively:
            orders, copied = _with_incidents(hour, orders)
        for table, listed in (("orders", orders), ("warehouse", copied)):
            if not listed:
                continue
            partition = folder / table / f"dt={hour:%Y%m%d}" / f"hour={hour:%H}"
            partition.mkdir(parents=True, exist_ok=True)
            parquet.write_table(pa.Table.from_pylist(listed), partition / "part-0.parquet")


def _with_incidents(hour: datetime, orders: Orders) -> tuple[Orders, Orders]:
    """The hour's orders, and those of them that reach the warehouse."""
    age, random = (datetime.now(UTC) - hour) // timedelta(hours=1), Random(hour.timestamp() + 1)
    count = 800 - 150 * cos(hour.hour / 24 * tau) + random.randrange(-20, 20)
    orders = orders[: 310 if age == 15 else round(count)]
    if age in (11, 12, 40):
        for order in orders[-random.randrange(20, 60) :]:
            order["email"] = None
    if age == 20:
        return orders, []
    lost = random.randrange(25, 45) if 0 <= age <= 4 else 9 if age in (31, 32, 55) else 0
    return orders, orders[lost:]


def _orders(hour: datetime) -> Orders:
    seconds = int(hour.timestamp())
    random = Random(seconds)
    return [
        {
            "id": seconds + number,
            "customer_id": (customer := random.randrange(CUSTOMERS)),
            "email": f"customer{customer}@example.com",
            "country": random.choice(["CH", "DE", "FR"]),
            "zip": str(random.randrange(1000, 99999)),
            "amount": round(random.uniform(5, 500), 2),
            "created_at": (created := hour + timedelta(hours=number / ORDERS_PER_HOUR)),
            "received_at": created + timedelta(seconds=random.randrange(60)),
        }
        for number in range(ORDERS_PER_HOUR)
    ]
