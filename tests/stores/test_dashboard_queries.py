"""The part of the stores' contract that the dashboard relies on."""

from hypothesis import given
from hypothesis import strategies as st

from griffin_airflow.metrics.results import Expected, Figures, Status, Verdict
from griffin_airflow.metrics.stores.points import Point, thinned
from griffin_airflow.metrics.stores.rows import microseconds
from tests.stores.samples import hour, result


def newest(store):
    return {(r.job, r.measure): r.window.start.hour for r in store.latest()}


def test_latest_is_the_newest_window_in_whatever_order_they_came(store):
    assert store.latest() == store.points("orders", limit=5) == []
    store.write([result(5, "a"), result(1, "a"), result(2, "b"), result(3, "a", job="other")])
    store.write([result(4, "a"), result(6, "b")])
    assert newest(store) == {("orders", "a"): 5, ("orders", "b"): 6, ("other", "a"): 3}
    store.mark_measuring("orders", ["a"], [hour(5)])
    assert [r.window for r in store.latest() if r.measuring] == [hour(5)]


def test_a_deleted_measure_is_gone_and_can_start_again_earlier(store):
    store.delete("orders")
    store.write([result(5, "a"), result(5, "b"), result(5, "a", job="other")])
    store.delete("orders", "a")
    assert newest(store).keys() == {("orders", "b"), ("other", "a")}
    store.write([result(1, "a"), result(2, "a")])
    assert newest(store)["orders", "a"] == 2
    store.delete("orders")
    assert newest(store) == {("other", "a"): 5}


def test_points_hold_the_headline_and_its_expected_range(store):
    expected = (Expected(metric="rows", low=1.5, high=9, anomalous=True),)
    odd = Verdict(status=Status.WARNING, expected=expected)
    store.write(
        [
            result(0),
            result(1, figures=Figures(total=8, bad=1)),
            result(2, metrics={"other": 1, "rows": 12}, verdict=odd),
            result(3, problem=Status.EMPTY, verdict=Verdict(status=Status.EMPTY)),
            result(4),
        ]
    )
    points = store.points("orders", "m", end=hour(4).start, limit=3)
    assert [p.start_us for p in points] == [microseconds(hour(n).start) for n in (1, 2, 3)]
    assert [p[2:] for p in points] == [
        ("m", "healthy", False, 87.5, None, None, False),
        ("m", "warning", False, 12, 1.5, 9, True),
        ("m", "empty", False, None, None, None, False),
    ]


@given(
    st.lists(st.tuples(st.sampled_from([*["healthy"] * 20, *Status]), st.integers()), min_size=1)
)
def test_thinning_keeps_every_bad_point_and_the_extremes(series):
    points = [Point(n, n, "m", s, False, v, None, None, False) for n, (s, v) in enumerate(series)]
    kept, bad = thinned(points, 4), [p for p in points if p.status != "healthy"]
    assert kept == sorted(kept) and set(bad) <= set(kept) and len(kept) <= len(bad) + 6
    assert all(pick(p.value for p in kept) == pick(v for _, v in series) for pick in (min, max))
