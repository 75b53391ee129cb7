"""How every store waits out a failure that may pass."""

from collections.abc import Callable
from typing import TypeVar

import tenacity

T = TypeVar("T")


def with_retries(attempt: Callable[[], T], retries: int, passing: type[Exception]) -> T:
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(passing),
        stop=tenacity.stop_after_attempt(retries + 1),
        wait=tenacity.wait_exponential(0.25, max=30) + tenacity.wait_random(0, 0.25),
        reraise=True,
    )(attempt)
