"""Runs each call's work in a process of its own, since only a process can really be stopped."""

import asyncio
import math
import multiprocessing
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

from griffin_airflow.errors import InputError
from griffin_airflow.profiler.records import EncodingError

Work = Callable[[], Iterator[Any]]


@dataclass(frozen=True)
class Failure:
    message: str
    bad_encoding: bool = False


@dataclass
class Outcome:
    """What the work yielded, and why it stopped if it did not finish."""

    results: list[Any] = field(default_factory=list)
    failure: Failure | None = None


class Workers:
    def __init__(self, count: int, timeout: float) -> None:
        self._timeout = timeout
        # Each thread minds one process at a time; further calls wait in the pool's queue.
        self._threads = ThreadPoolExecutor(count)
        # gRPC's threads make forking the server itself unsafe.
        self._context = multiprocessing.get_context("forkserver")
        # Every worker imports the main script again, which is quick once the CLI is loaded.
        self._context.set_forkserver_preload([f"{__package__}.preload", "griffin_airflow.cli"])
        # Starting a process polls all the others, which is not safe across threads.
        self._bookkeeping = threading.Lock()

    async def run(self, work: Work) -> Outcome:
        abandoned = threading.Event()
        try:
            return await asyncio.wrap_future(self._threads.submit(self._mind, work, abandoned))
        finally:
            abandoned.set()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _mind(self, work: Work, abandoned: threading.Event) -> Outcome:
        ours, theirs = self._context.Pipe()
        process = self._context.Process(target=_work, args=(theirs, self._timeout), daemon=True)
        with self._bookkeeping, theirs:
            process.start()
        outcome = Outcome()
        deadline = time.monotonic() + self._timeout
        try:
            ours.send(work)
            while not abandoned.is_set() and time.monotonic() < deadline:
                if ours.poll(0.05):
                    message = ours.recv()
                    if message is None or isinstance(message, Failure):
                        outcome.failure = message
                        return outcome
                    outcome.results.append(message)
            outcome.failure = Failure(f"timed out after {self._timeout:g} s (PROFILER_TIMEOUT)")
        except (EOFError, OSError):
            outcome.failure = Failure("the worker process died, perhaps for lack of memory")
        finally:
            ours.close()
            with self._bookkeeping:
                process.kill()
                process.join()
                process.close()
        return outcome


def _work(pipe: Connection, timeout: float) -> None:
    # A stop signal sent to the whole group is the server's to act on.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    # Ends this process even if the server was killed and cannot.
    signal.alarm(math.ceil(timeout) + 5)
    try:
        for result in pipe.recv()():
            pipe.send(result)
        pipe.send(None)
    except InputError as error:
        # A client takes only so much, and a message may quote a schema's long names.
        pipe.send(Failure(str(error)[:2000], bad_encoding=isinstance(error, EncodingError)))
    except Exception as error:
        # Its text may quote a value.
        pipe.send(Failure(f"the profiler failed with {type(error).__name__}"))
