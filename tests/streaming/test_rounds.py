"""What rounds measure, and when their results are final."""

import os
import random
import shutil
from pathlib import Path

import pytest

from griffin_airflow.metrics.gate import decide
from griffin_airflow.metrics.results import Status
from tests.streaming.streams import COPIED, expected_misses, job_document, second_of

pytestmark = pytest.mark.slow
FIXTURE = Path(__file__).parents[1] / "fixtures" / "streaming_checkpoint_1"
ROUNDS = int(os.environ.get("GRIFFIN_TEST_ROUNDS", 12))


def test_live_rounds_keep_bounded_state_and_equal_catching_up(streams):
    chance = random.Random(9)
    source = [(n * 4, n) for n in range(ROUNDS * 5)]
    target = [(max(at + chance.randint(-30, 70), 0), key) for at, key in source if key % 7]
    end, sizes = ROUNDS * 20, []
    target = [(at, key) for at, key in target if at < end]
    for start in range(0, end, 20):
        for side, messages in (("source", source), ("target", target)):
            for at, key in messages:
                if start <= at < start + 20:
                    streams.send(at, **{side: [{"id": key}]})
        streams.round(start + 20)
        files = [p for p in (streams.folder / "checkpoint").rglob("*") if p.is_file()]
        sizes.append((len(files), sum(file.stat().st_size for file in files)))
    for held in zip(*sizes, strict=True):
        assert max(held[6:]) <= 1.2 * max(held[:6])

    streams.round(end + 40)  # Both topics are quiet.
    assert not any(result.provisional for result in streams.store.history("job"))
    assert streams.counts() == expected_misses(source, target)

    streams.document["name"] = "after_an_outage"
    streams.document["measures"] += [
        COPIED | {"name": "keyed", "key": "id"},
        COPIED | {"name": "by_sql", "match": [], "condition": "source.id = target.id"},
        {"name": "known", "type": "referential_integrity", "source": "src", "target": "tgt"}
        | {"key": "id"},
    ]
    streams.round(end + 40)
    for measure in streams.job.measure_names:
        assert streams.counts(measure) == expected_misses(source, target)


def test_tombstones_and_broken_json_are_counted(streams):
    streams.send(1, ["a", None, '{"id": "b"'], ["a", "not json", "[1]"])
    [result] = streams.round(100)
    assert (result.figures.total, result.figures.bad, result.provisional) == (2, 1, False)
    kinds = "tombstones", "malformed", "target_tombstones", "target_malformed"
    assert [result.figures.metrics[kind] for kind in kinds] == [1, 1, 0, 2]


def test_row_measures_follow_a_schema_that_grows(streams):
    on_source = {"source": "src"}
    streams.document["sources"]["src"]["prepare"] = ["SELECT * FROM this WHERE id != 0"]
    streams.document["measures"] = [
        on_source | {"name": "filled", "type": "completeness", "columns": ["color"]},
        on_source | {"name": "small", "type": "validity", "rules": [{"column": "id", "max": 2}]},
        on_source | {"name": "once", "type": "duplication", "columns": ["id"]},
    ]
    streams.send(1, [{"id": 0}, {"id": 1}, {"id": 1}])
    streams.round(10)
    streams.send(11, [{"id": 2, "color": "red"}, {"id": 2.5}])
    streams.send(2, [{"id": 1, "color": "blue"}])  # Its own window has closed.
    [filled, *_] = streams.round(20)
    assert filled.figures.metrics["mistimed"] == 1
    assert streams.counts("filled") == {0: (2, 2), 10: (3, 1)}
    assert streams.counts("small") == {0: (2, 0), 10: (3, 1)}
    assert streams.counts("once") == {0: (2, 1), 10: (3, 0)}


def test_a_gate_waits_only_while_the_verdict_could_turn(streams):
    streams.document["measures"] = [COPIED | {"health": {"fail_below": 50}}]

    def gate(*seconds):
        stored = [r for r in streams.store.history("job") if second_of(r) in seconds]
        return decide(streams.job, [r.window for r in stored], stored, accept_provisional=True)

    streams.send(1, "abc")
    [result] = streams.round(2)  # The target has had no message, and so has no columns.
    assert (result.status, result.figures.bad) == (Status.UNHEALTHY, 3)
    streams.send(3, "", "ab")
    streams.round(5)
    assert "provisional (healthy so far)" in gate(0).explain()  # More of the source may come.
    streams.round(20)
    assert gate(0).results[0].provisional
    assert gate(0).is_open
    assert gate(0, 10).is_open
    assert "empty" in gate(10).failures[0]


def test_an_odd_message_does_not_block_the_stream(streams):
    odd = ['{"ID": "b"}', '{"id": "a", "id": "a"}', '{"x": {"y": 1, "Y": 2}}', "", b"{\xff\x00"]
    streams.send(1, ["a", '\n {\n"id": "a"\n}', *odd], ["a", {"Id": "z", "id": "y"}])
    [result] = streams.round(100)
    assert (result.figures.total, result.figures.bad) == (7, 4)
    assert result.figures.metrics["malformed"] == 2


def test_it_resumes_from_a_checkpoint_of_the_first_version(streams):
    shutil.copytree(FIXTURE, streams.folder / "checkpoint" / "job")
    streams.source, streams.target = (streams.broker.named_topic(n) for n in ("kept", "copied"))
    streams.document = job_document(streams.broker.servers, "kept", "copied")
    streams.send(1, "wxyz", "q")  # In place of a, b, c, d and a, which the checkpoint has read.
    streams.send(25, "e", "b")
    streams.round(100)
    assert streams.counts() == {0: (4, 2), 20: (1, 1)}


def test_a_union_of_topics_is_looked_up_in_a_file(streams, lake):
    lake.text("known.csv", "id\na\nb\n")
    streams.document["sources"]["src"]["prepare"] = [{"union": "tgt"}]
    streams.document["sources"]["known"] = {"path": "known.csv"}
    streams.document["measures"] = [COPIED | {"target": "known"}]
    streams.send(1, "az", "b")
    streams.send(11, "", "y")
    assert not any(result.provisional for result in streams.round(20))
    assert streams.counts() == {0: (3, 1), 10: (1, 1)}


def test_a_value_that_does_not_fit_its_declared_type_matches_nothing(streams):
    for source in streams.document["sources"].values():
        source["columns"] = {"id": "bigint"}
    streams.send(1, [{"id": 1}, "a"], [{"id": 1, "more": "b"}, "z"])
    [result] = streams.round(100)
    assert (result.figures.total, result.figures.bad) == (2, 1)
    assert [result.figures.metrics[kind] for kind in ("malformed", "target_malformed")] == [1, 1]
