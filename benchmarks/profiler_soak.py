"""Twenty clients call the profiler for a minute: `python -m benchmarks.profiler_soak`."""

import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

from tests.profiler.client import Client, Server, running_server

CLIENTS = 20
ROUNDS, ROUND_SECONDS = 6, 10
TOLERATED_GROWTH = 1.05


def is_answered_rightly(client: Client, rng: random.Random) -> bool:
    """Each call has its own size and column name, so a swapped reply shows."""
    rows, name = rng.randint(50, 150), f"column{rng.getrandbits(40)}"
    records = [{name: number, "text": f"é{number % 7}"} for number in range(rows)]
    if rng.random() < 0.5:
        meta, pieces = client.profile(records)
        page = "".join(pieces)
        total = f'<th>Sum</th><td class="n">{sum(range(rows)):,}<'
        return meta.total_records == rows and name in page and total in page
    in_range = {
        "expectation_type": "expect_column_values_to_be_between",
        "kwargs": {"max_value": 9},
    }
    schema = {"properties": {name: {"type": "integer", "minimum": 5, "expectations": [in_range]}}}
    details = client.inspect(records, schema).metric.attribute_details
    return any(d.name == name and abs(d.integrity - 5 / rows) < 1e-6 for d in details)


def soak(server: Server, seconds: float) -> Counter[str]:
    end = time.monotonic() + seconds

    def keep_calling(_: int) -> Counter[str]:
        client, rng, replies = server.connect(), random.Random(), Counter[str]()
        with client.channel:
            while not replies or time.monotonic() < end:
                try:
                    replies["right" if is_answered_rightly(client, rng) else "wrong"] += 1
                except grpc.RpcError as error:
                    busy = error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
                    replies["busy" if busy and "busy" in error.details() else str(error)] += 1
                    time.sleep(0.2)
        return replies

    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(keep_calling, range(CLIENTS)), Counter())


def main() -> None:
    replies, memory = Counter[str](), []
    with tempfile.TemporaryDirectory() as folder, running_server(Path(folder)) as server:
        for _ in range(ROUNDS):
            replies += soak(server, ROUND_SECONDS)
            memory.append(sum(p.memory_info().rss for p in server.processes()) / 2**20)
            print(f"{dict(replies)}, {memory[-1]:.1f} MiB", flush=True)
    if replies.keys() - {"right", "busy"} or memory[-1] > memory[0] * TOLERATED_GROWTH:
        sys.exit("A reply was wrong, or memory grew.")


if __name__ == "__main__":
    main()
