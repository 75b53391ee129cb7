"""A trigger that asks one question until it is answered or its time is up."""

import asyncio
import time
from abc import abstractmethod
from collections.abc import AsyncIterator
from datetime import timedelta
from typing import Any

from airflow.triggers.base import BaseTrigger, TriggerEvent

from griffin_airflow.errors import GriffinError


class PollingTrigger(BaseTrigger):
    """It only wakes its task, which then looks for itself: there is one way to decide."""

    def __init__(self, question: dict[str, Any], interval: float, deadline: float) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.question, self.interval, self.deadline = question, interval, deadline

    @abstractmethod
    async def is_answered(self) -> bool: ...

    @property
    def backstop(self) -> timedelta:
        """The deferral's own timeout, which ends the wait where no triggerer is running."""
        return timedelta(seconds=max(self.deadline - time.time(), 0), minutes=5)

    def serialize(self) -> tuple[str, dict[str, Any]]:
        state = {"question": self.question, "interval": self.interval, "deadline": self.deadline}
        return f"{type(self).__module__}.{type(self).__name__}", state

    async def run(self) -> AsyncIterator[TriggerEvent]:
        failure = None
        try:
            while not await self.is_answered() and (left := self.deadline - time.time()) > 0:
                await asyncio.sleep(min(self.interval, left))
        except GriffinError as error:
            failure = str(error)
        yield TriggerEvent({"error": failure})  # type: ignore[no-untyped-call]
