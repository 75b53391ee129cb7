"""`griffin run`, as a process that can be killed."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

import pytest

from tests.lake import MIDNIGHT
from tests.servers.spark import QUICK_START
from tests.streaming.streams import expected_misses, job_document

pytestmark = pytest.mark.slow
KILLS = int(os.environ.get("GRIFFIN_TEST_KILLS", 1))
MESSAGES = 100_000


@contextmanager
def following(job_file, *options):
    command = [Path(sys.executable).with_name("griffin"), "run", job_file, "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_every_message_counts_once_however_often_it_is_killed(streams):
    chance, broker = random.Random(3), streams.broker
    topics = broker.topic("source", 3), broker.topic("target", 2)
    # With a day's delay no window closes, so the messages may be sent at any pace.
    document = job_document(broker.servers, *topics, every=1, delay="1d")
    document["spark"] = {"conf": {"spark.driver.extraJavaOptions": QUICK_START}}
    job_file = streams.folder / "job.json"
    job_file.write_text(json.dumps(document))
    start = (int(time.time()) - 3600) // 10 * 10
    source = [(start + n * 200 / MESSAGES // 1, n) for n in range(MESSAGES)]
    target = sorted((at + chance.randint(-30, 70), key) for at, key in source if key % 9)
    slices, stopping = iter(range(10 * KILLS + 1)), Event()

    def send(number):
        size = MESSAGES // (10 * KILLS)
        for topic, messages in zip(topics, (source, target), strict=True):
            some = messages[number * size : (number + 1) * size]
            broker.send(topic, ((at, {"id": key}) for at, key in some))

    def trickle():
        while not stopping.wait(1) and (number := next(slices, None)) is not None:
            send(number)

    for _ in range(KILLS):
        send(next(slices, 10 * KILLS))
        stopping.clear()
        with following(job_file) as process:
            assert json.loads(process.stdout.readline())["provisional"]
            (sender := Thread(target=trickle)).start()
            time.sleep(chance.uniform(0, 8))
        stopping.set()
        sender.join()
    for number in slices:
        send(number)

    with following(job_file, "--once") as process:
        process.communicate()
        assert process.returncode == 1  # Nothing is final yet.

    streams.document = document
    streams.round(time.time() - MIDNIGHT.timestamp() + 86400)
    stored = [result for result in streams.store.history("job") if result.figures.total]
    found = {r.window.start.timestamp(): (r.figures.total, r.figures.bad) for r in stored}
    assert found == expected_misses(source, target)
    assert sum(total for total, _ in found.values()) == MESSAGES
    assert not any(result.provisional for result in stored)
