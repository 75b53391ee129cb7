"""Tells of a gate that opened with warnings."""

from collections.abc import Callable

from airflow.sdk import BaseNotifier, Context

from griffin_airflow.macros import found_by


class OnWarning(BaseNotifier):
    """An `on_success_callback` that calls a notifier only if the gate had something to say."""

    def __init__(self, notifier: Callable[[Context], object]) -> None:
        super().__init__()
        self.notifier = notifier

    def notify(self, context: Context) -> None:
        if found_by(context["ti"]):
            self.notifier(context)
