"""Two topics, and a job over them whose rounds run at times that a test chooses."""

from datetime import timedelta

from griffin_airflow.engine.streaming.rounds import Rounds
from griffin_airflow.hooks.sources import source_connections
from griffin_airflow.hooks.stream_lock import own_checkpoint
from griffin_airflow.jobs.loading import job_from_document
from griffin_airflow.metrics.rounds import store_update
from tests.lake import MIDNIGHT

COPIED = {"name": "copied", "type": "accuracy", "source": "src", "target": "tgt", "match": ["id"]}


def second_of(result):
    return (result.window.start - MIDNIGHT).total_seconds()


def job_document(servers, source, target, *measures, **stream):
    """Windows of 10 s, in which a match may be 10 s early or 40 s late."""
    return {
        "name": "job",
        "stream": {"checkpoint": "checkpoint", "window": 10, "delay": 0} | stream,
        "sources": {
            "src": {"kafka": {"topics": source, "servers": servers}, "time_range": 40},
            "tgt": {"kafka": {"topics": target, "servers": servers}, "time_range": 10},
        },
        "measures": list(measures or [COPIED]),
    }


def expected_misses(source, target):
    """Total and missed rows by window start, from (seconds, id) pairs, in plain Python."""
    arrivals, counts = {}, {}
    for seconds, key in target:
        arrivals.setdefault(key, []).append(seconds)
    for seconds, key in source:
        start = seconds // 10 * 10
        is_matched = any(start - 10 <= at < start + 50 for at in arrivals.get(key, ()))
        total, missed = counts.get(start, (0, 0))
        counts[start] = total + 1, missed + (not is_matched)
    return counts


class Streams:
    def __init__(self, spark, broker, store, folder):
        self.spark, self.broker, self.store, self.folder = spark, broker, store, folder
        self.source, self.target = broker.topic("source"), broker.topic("target")
        self.document = job_document(broker.servers, self.source, self.target)
        self.env = None

    @property
    def job(self):
        return job_from_document(self.document, "job.yaml", self.folder, self.env)

    def send(self, seconds, source=(), target=()):
        """A single letter stands for a message with that id."""
        for topic, values in ((self.source, source), (self.target, target)):
            values = ({"id": v} if isinstance(v, str) and len(v) == 1 else v for v in values)
            self.broker.send(topic, ((MIDNIGHT.timestamp() + seconds, v) for v in values))

    def round(self, seconds, report=None):
        """The results whose figures are new or changed."""
        job, revised = self.job, []

        def store(update):
            revised.extend(store_update(job, update, self.store, {})[: len(update.revised)])

        with own_checkpoint(job) as folder:
            connections = source_connections(job, streaming=True)
            rounds = Rounds(self.spark, job, folder, connections, report or store)
            rounds.run(MIDNIGHT + timedelta(seconds=seconds))
        return revised

    def counts(self, measure="copied"):
        stored = self.store.history(self.job.name, measure)
        return {second_of(r): (r.figures.total, r.figures.bad) for r in stored if r.figures.total}
