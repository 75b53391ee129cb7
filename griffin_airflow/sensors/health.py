"""The gate: a sensor that lets a DAG go on only past healthy windows."""

import time
from collections.abc import Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NoReturn

from airflow.sdk import AssetAlias, BaseOperator, BaseSensorOperator, Context, conf
from airflow.sdk.exceptions import (
    AirflowFailException,
    AirflowSensorTimeout,
    AirflowSkipException,
    TaskDeferralTimeout,
)

from griffin_airflow.assets import healthy_asset
from griffin_airflow.errors import StoreError
from griffin_airflow.jobs.windows import Window
from griffin_airflow.operators.dashboard import ResultLink, leave_card, link_to
from griffin_airflow.operators.periods import AskedWindow, as_json, run_periods
from griffin_airflow.operators.tasks import (
    FilePath,
    TaskJob,
    as_field,
    leave_alert,
    reporting,
    task_job,
)

if TYPE_CHECKING:
    from griffin_airflow.metrics.gate import Gate
    from griffin_airflow.sensors.question import Question


class GriffinHealthSensor(BaseSensorOperator):
    """Waits for results for exactly the run's windows, and fails at once on a bad one.

    `soft_fail` turns only a timeout into a skip. `job`, `env`, `window`, `parameters` and
    `store_conn_id` are those of `GriffinMeasureOperator`.

    :param measures: Judge only these; by default, all.
    :param own: Whether this is the job's own gate, which accepts a provisional result and
        updates the job's asset. By default it is if this DAG stored the results.
    """

    template_fields: Sequence[str] = (
        "job", "env", "window", "parameters", "measures", "store_conn_id",
    )  # fmt: skip
    operator_extra_links = (ResultLink(),)

    def __init__(
        self,
        *,
        job: TaskJob,
        env: FilePath | None = None,
        window: AskedWindow = None,
        parameters: dict[str, Any] | None = None,
        measures: str | Sequence[str] = (),
        own: bool | None = None,
        store_conn_id: str | None = None,
        deferrable: bool = conf.getboolean("operators", "default_deferrable", fallback=False),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.job = as_field(job)
        self.env = as_field(env)
        self.window = window
        self.parameters = parameters
        self.measures = measures
        self.own = own
        self.store_conn_id = store_conn_id
        self.deferrable = deferrable
        # An alias, since a plain outlet would also announce a provisional result.
        is_file = isinstance(self.job, str) and "{{" not in self.job
        label = PurePath(self.job).stem if is_file else getattr(job, "name", self.task_id)
        self._alias = AssetAlias(f"griffin.gate.{label}")
        if own is not False:
            self.outlets = [*self.outlets, self._alias]
        self._question: Question
        self._gate: Gate | None = None

    def execute(self, context: Context) -> dict[str, Any]:
        if self.deferrable:
            return self.look_again(context, deadline=time.time() + self.timeout)
        with reporting(context):
            self._prepare(context)
            try:
                super().execute(context)
            except (AirflowSensorTimeout, AirflowSkipException):
                self._time_out(context)
            # Judged out here, because `soft_fail` would make a skip of a failure inside `poke`.
            return self._judge(context)

    def poke(self, context: Context) -> bool:
        from griffin_airflow.hooks.store import open_store

        with open_store(self._question.store_conn_id) as store:
            self._gate = gate = self._question.ask(store)
        self.log.info("%s", gate.explain())
        return bool(gate.failures) or gate.is_open

    def look_again(self, context: Context, deadline: float, event: Any = None) -> dict[str, Any]:
        with reporting(context):
            if event and (error := event.get("error")):
                raise StoreError(error)
            self._prepare(context)
            if not self.poke(context):
                self._defer_until(deadline, context)
            return self._judge(context)

    def resume_execution(
        self, next_method: str, next_kwargs: dict[str, Any] | None, context: Context
    ) -> Any:
        """Past the sensor's own version, whose `soft_fail` skips on any failure."""
        try:
            return BaseOperator.resume_execution(self, next_method, next_kwargs, context)
        except TaskDeferralTimeout:
            return self.look_again(context, deadline=0)

    def _prepare(self, context: Context) -> None:
        from griffin_airflow.sensors.question import Question

        job = task_job(context, self.job, self.env, self.parameters)
        names = [self.measures] if isinstance(self.measures, str) else self.measures
        self._question = Question(
            job=job,
            periods=run_periods(context, job, self.window),
            measures=[job.measure(name).name for name in names],
            store_conn_id=self.store_conn_id or job.store,
            dag_id=self.dag_id,
            own=self.own,
        )
        link_to(context, job, job.windows(self._question.periods[-1])[-1])
        if self.own and not job.spark_measures:  # No other task does it.
            leave_card(context, job, self.store_conn_id)

    def _defer_until(self, deadline: float, context: Context) -> NoReturn:
        from griffin_airflow.triggers.health import HealthTrigger

        if time.time() >= deadline:
            self._time_out(context)
        question = self._question.model_dump(mode="json")
        trigger = HealthTrigger(question, self.poke_interval, deadline)
        self.defer(
            trigger=trigger,
            method_name="look_again",
            kwargs={"deadline": deadline},
            timeout=trigger.backstop,
        )

    def _time_out(self, context: Context) -> NoReturn:
        text = f"Gave up waiting. {self._gate.explain() if self._gate else ''}".strip()
        leave_alert(context, text)
        skips = self.soft_fail or self.never_fail
        raise (AirflowSkipException if skips else AirflowSensorTimeout)(text) from None

    def _judge(self, context: Context) -> dict[str, Any]:
        from griffin_airflow.notifications.summary import summarize

        gate, question = self._gate, self._question
        assert gate
        if summary := summarize(question.job, gate):
            leave_alert(context, summary)
        if not gate.is_open:
            raise (AirflowSkipException if self.never_fail else AirflowFailException)(
                gate.explain()
            )
        judges_all = set(question.measures) in (set(), set(question.job.measure_names))
        if judges_all and question.is_own(gate.results):
            self._announce(context, gate)
        period = Window(gate.results[0].window.start, gate.results[-1].window.end)
        return {"job": gate.job, "window": as_json(period), "results": len(gate.results)}

    def _announce(self, context: Context, gate: "Gate") -> None:
        """One asset event for each unbroken stretch of windows whose results are final."""
        provisional = {result.window for result in gate.results if result.provisional}
        stretches: list[Window] = []
        for window in sorted({result.window for result in gate.results} - provisional):
            follows = stretches and stretches[-1].end == window.start
            stretches.append(Window(stretches.pop().start, window.end) if follows else window)
        for stretch in stretches:
            extra: dict[str, Any] = {"job": gate.job, "window": as_json(stretch)}
            context["outlet_events"][self._alias].add(healthy_asset(gate.job), extra=extra)
