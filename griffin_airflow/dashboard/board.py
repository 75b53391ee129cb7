"""All that one caller may see: Airflow's DAGs, the jobs' cards and the stores' newest results."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from fastapi import Depends, HTTPException

from griffin_airflow import settings
from griffin_airflow.dashboard import host
from griffin_airflow.dashboard.cards import CARDS, CATALOGS, Asset, Card, Catalog
from griffin_airflow.dashboard.drafts import JOBS, MEASURES, SavedJob, SavedMeasure
from griffin_airflow.dashboard.history import as_gated
from griffin_airflow.dashboard.jobs import RANK, JobView, MeasureView
from griffin_airflow.errors import GriffinError, InputError, StoreError
from griffin_airflow.factories import TAG, as_id
from griffin_airflow.hooks.store import open_store
from griffin_airflow.metrics.stores.base import Store


@dataclass
class AssetView:
    asset: Asset
    measures: list[MeasureView] = field(default_factory=list)


class Board:
    def __init__(self, caller: host.Caller, closing: ExitStack) -> None:
        self.caller, self._closing = caller, closing
        self._stores: dict[str | None, Store] = {}
        self._failures: dict[str | None, str] = {}
        self.dags, self._readable = host.dags(), caller.readable_dags()
        self.cards = host.saved(Card, CARDS)
        self.all_jobs = self._find_jobs()
        """Also those that the caller may not see, whose names are taken all the same."""
        self.jobs = {
            name: job
            for name, job in sorted(self.all_jobs.items())
            if self.may_read(job.dag_id) and not (job.card and job.card.retired_at)
        }
        in_use = {None, *(job.store for job in self.jobs.values())}
        self.problems = [text for store, text in self._failures.items() if store in in_use]

    def may_read(self, dag_id: str | None) -> bool:
        return (dag_id if dag_id in self.dags else None) in self._readable

    def job(self, name: str) -> JobView:
        if name not in self.jobs:
            self.require_stores()
            raise HTTPException(404, f"There is no job {name!r} that you may see.")
        return self.jobs[name]

    def measure(self, job: str, name: str) -> MeasureView:
        for measure in self.job(job).measures:
            if measure.name == name:
                return measure
        raise HTTPException(404, f"The job {job!r} has no measure {name!r}.")

    def store(self, conn_id: str | None) -> Store:
        if conn_id in self._failures:
            raise StoreError(self._failures[conn_id])
        if conn_id not in self._stores:
            self._stores[conn_id] = self._closing.enter_context(open_store(conn_id))
            self._stores[conn_id].stop_retrying()
        return self._stores[conn_id]

    def require_stores(self) -> None:
        """For an answer that has no place for a warning."""
        if self.problems:
            raise StoreError(self.problems[0])

    @cached_property
    def measures(self) -> list[MeasureView]:
        everything = (measure for job in self.jobs.values() for measure in job.measures)
        return sorted(everything, key=lambda measure: measure.order)

    @cached_property
    def assets(self) -> dict[str, AssetView]:
        found: dict[str, AssetView] = {}

        def add(asset: Asset) -> AssetView:
            view = found.setdefault(asset.id, AssetView(asset))
            if _usefulness(asset) > _usefulness(view.asset):
                view.asset = asset
            return view

        for catalog in host.saved(Catalog, CATALOGS).values():
            for asset in catalog.assets if self.may_read(catalog.dag_id) else ():
                add(asset)
        # The form's jobs go last, as they call their assets just `source` and `target`.
        for job in sorted(self.jobs.values(), key=lambda job: job.name in self.form_jobs):
            for name, asset in job.card.assets.items() if job.card else ():
                assert job.card
                entries = job.card.measures
                add(asset).measures += [m for m in job.measures if name in entries[m.name].sources]
        return dict(sorted(found.items(), key=lambda pair: pair[1].asset.name))

    @cached_property
    def form_jobs(self) -> dict[str, SavedJob]:
        return {name: job for name, job in host.saved(SavedJob, JOBS).items() if name in self.jobs}

    @cached_property
    def form_measures(self) -> dict[str, SavedMeasure]:
        return {
            name: measure
            for name, measure in host.saved(SavedMeasure, MEASURES).items()
            if None in self._readable
            or {measure.source.id, measure.target.id} <= self.assets.keys()
        }

    def _find_jobs(self) -> dict[str, JobView]:
        default = settings.option("store_conn_id")
        jobs = {
            name: JobView(name, card, store=None if card.store == default else card.store)
            for name, card in self.cards.items()
        }
        for store in dict.fromkeys([None, *(job.store for job in jobs.values())]):
            self._read_latest(store, jobs)
        for job in jobs.values():
            job.dag_id = self._dag_of(job)
            job.has_failed = job.store in self._failures
        taken = {job.dag_id for job in jobs.values()}
        for dag in self.dags.values():
            if dag.is_a_job and dag.id not in taken:
                jobs.setdefault(
                    dag.id, JobView(dag.id, dag_id=dag.id, has_failed="broken" in dag.tags)
                )
        for job in jobs.values():
            job.dag = self.dags.get(job.dag_id or "")
        return jobs

    def _read_latest(self, store: str | None, jobs: dict[str, JobView]) -> None:
        try:
            for result in self.store(store).latest():
                job = jobs.setdefault(result.job, JobView(result.job, store=store))
                if job.store == store:
                    period = job.due_round
                    shown = as_gated(self.store(store), result, period) if period else result
                    job.latest[result.measure] = shown
        except GriffinError as error:
            # Where every job names a store, there need be no default one.
            is_unused = store is None and jobs and all(job.store for job in jobs.values())
            if not (is_unused and isinstance(error, InputError)):
                self._failures[store] = str(error)

    def _dag_of(self, job: JobView) -> str | None:
        own = self.dags.get(as_id(job.name))
        if own and TAG in own.tags:
            return own.id
        if job.card:
            return job.card.dag_id
        return next((result.run.dag_id for result in job.latest.values() if result.run), None)


def by_organization(measures: list[MeasureView]) -> dict[str, list[MeasureView]]:
    """Of measures that come worst first, the organizations do too."""
    groups = defaultdict(list)
    for measure in measures:
        groups[measure.job.organization].append(measure)
    return dict(sorted(groups.items(), key=lambda pair: RANK[pair[1][0].state]))


def _usefulness(asset: Asset) -> tuple[bool, bool]:
    return bool(asset.source and asset.columns), bool(asset.columns)


def _board(caller: host.CallerDep) -> Iterator[Board]:
    with ExitStack() as closing:
        yield Board(caller, closing)


BoardDep = Annotated[Board, Depends(_board)]
