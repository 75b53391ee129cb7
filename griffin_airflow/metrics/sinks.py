"""Delivers Griffin's documents to the console and HTTP sinks, once the results are stored."""

import json
import logging
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from griffin_airflow.errors import StoreError
from griffin_airflow.jobs.job import Job
from griffin_airflow.jobs.sinks import ConsoleSink, HttpSink
from griffin_airflow.metrics.documents import sink_documents
from griffin_airflow.metrics.results import Result

log = logging.getLogger(__name__)
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


def deliver(job: Job, results: Sequence[Result], logins: Mapping[HttpSink, str]) -> None:
    """Every sink is tried before a failure is raised. A login is `user:password`."""
    documents, failures = sink_documents(job, results) if job.sinks else [], []
    for sink in job.sinks:
        if isinstance(sink, ConsoleSink):
            _show(documents)
        elif isinstance(sink, HttpSink) and (cause := _send(sink, documents, logins.get(sink))):
            failures.append(f"the sink at {sink.url.partition('?')[0]} failed: {cause}")
    if failures:
        raise StoreError(f"{job.where}: the results are stored, but {'; '.join(failures)}")


def _show(documents: Sequence[dict[str, Any]]) -> None:
    """In a task's log, or on the command line's standard error, beside its own output."""
    for line in map(json.dumps, documents):
        if log.isEnabledFor(logging.INFO) and log.hasHandlers():
            log.info("%s", line)
        else:
            print(line, file=sys.stderr)


def _send(sink: HttpSink, documents: Sequence[dict[str, Any]], login: str | None) -> str | None:
    """Why the documents did not all arrive."""
    import urllib3

    retries = urllib3.Retry(
        sink.retries,
        allowed_methods=None,
        status_forcelist=_PASSING_STATUSES,
        backoff_factor=0.2,
        backoff_max=5,
        raise_on_status=False,
        respect_retry_after_header=False,
    )
    headers = urllib3.make_headers(basic_auth=login, basic_auth_encoding="utf-8")
    timeout = sink.timeout.total_seconds()
    with urllib3.PoolManager(headers=headers, retries=retries, timeout=timeout) as pool:
        for document in documents:
            try:
                answer = pool.request(sink.method.upper(), sink.url, json=document, redirect=False)
            except urllib3.exceptions.HTTPError as error:
                return f"no answer ({type(getattr(error, 'reason', error)).__name__})"
            if answer.status >= 300:
                return f"it answered {answer.status} {answer.reason}"
    return None
