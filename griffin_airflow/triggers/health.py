"""Waits until a gate opens or shuts."""

import asyncio

from griffin_airflow.hooks.store import aopen_store
from griffin_airflow.sensors.question import Question
from griffin_airflow.triggers.polling import PollingTrigger


class HealthTrigger(PollingTrigger):
    async def is_answered(self) -> bool:
        question = await asyncio.to_thread(Question.model_validate, self.question)
        with await aopen_store(question.store_conn_id) as store:
            gate = await asyncio.to_thread(question.ask, store)
        return bool(gate.failures) or gate.is_open
