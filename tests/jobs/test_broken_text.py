"""Whatever a job file holds, loading it gives a job or one clear message."""

import copy
import json
from pathlib import Path

import pytest
import sqlglot
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from griffin_airflow.errors import InputError
from griffin_airflow.jobs.griffin.language import parse_condition, parse_items, parse_query
from griffin_airflow.jobs.griffin.places import Place
from griffin_airflow.jobs.loading import load_job

EXAMPLES = Path(__file__).parents[2] / "example_configs"
GRIFFIN = EXAMPLES / "griffin"
FILES = [
    *(EXAMPLES / f"{name}.yaml" for name in ("orders", "validity", "accuracy")),
    *(GRIFFIN / f"{name}.json" for name in ("measures", "rules", "service_measure", "env")),
]
WORDS = """s t . . , ( ) [ ] * x `y z` 'a' "b" ' ` 1 2.5 5ms + - / = != < ! not and or || in like
    is null nan between as select distinct from where group by having order desc limit count
    matches ; -- \\ é""".split()  # noqa: SIM905
ODD_VALUES = [
    None, True, -1, 0, 10**30, 1e308, "", " ", "x", "#", "#x#", "#HH#", "1e9d", "9" * 12 + "d",
    "a\0b", "\ud800", "(", "'", "http://[", "a/b", [], [[]], [None], [1], {}, {"": None},
    {"type": []}, {"col.name": 1},
]  # fmt: skip
PARSERS = [
    lambda text: parse_condition(text, "s", "t", Place("dq.json")).sql,
    lambda text: ", ".join(item.selected for item in parse_items(text, "s", Place("dq.json"))),
    lambda text: parse_query(text, "s", Place("dq.json"))[1],
]


def load_or_refuse(folder, original, content):
    path = folder / original.name
    path.write_bytes(content)
    try:
        job = load_job(GRIFFIN / "rules.json", path) if path.stem == "env" else load_job(path)
    except InputError as error:
        assert original.name in str(error)
        assert "\n" not in str(error)
    else:
        assert job.model_validate_json(job.model_dump_json()).measures == job.measures


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    return [place for key in keys for place in [(value, key), *places(value[key])]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("broken")


@settings(max_examples=500)
@given(st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join) | st.text(max_size=20))
def test_a_rule_gives_balanced_sql_or_a_message(text):
    for parse in PARSERS:
        try:
            kinds = [token.token_type.name for token in sqlglot.tokenize(parse(text), "spark")]
        except InputError as error:
            assert str(error).startswith("dq.json: the rule ")
        else:
            assert kinds.count("L_PAREN") == kinds.count("R_PAREN")
            assert "SEMICOLON" not in kinds


@settings(max_examples=300)
@given(st.sampled_from(FILES), st.randoms(), st.binary(max_size=3) | st.just(b"&a [*a"))
def test_damaged_bytes(folder, original, random, junk):
    content = original.read_bytes()
    start = random.randrange(len(content))
    load_or_refuse(
        folder, original, content[:start] + junk + content[start + random.randrange(9) :]
    )


@settings(max_examples=700)
@given(st.sampled_from(FILES), st.randoms(use_true_random=True))
def test_a_wrong_value_anywhere(folder, original, random):
    document = yaml.load(original.read_text(), yaml.CSafeLoader)
    holder, key = random.choice(places(document))
    holder[key] = copy.deepcopy(random.choice(ODD_VALUES))
    if random.random() < 0.1:
        del holder[key]
    load_or_refuse(folder, original, json.dumps(document).encode())


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("x + " * 20_000 + "x", "longer than the limit"),
        ("(" * 5000 + "x" + ")" * 5000, "nests too deeply"),
        ("s.x = (" * 40 + "t.x" + ")" * 40, "nests too deeply"),
    ],
    ids=["long", "deep", "growing"],
)
def test_a_rule_past_a_limit_is_refused(rule, message):
    with pytest.raises(InputError, match=message):
        PARSERS[0](rule)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("job.yaml", BOMB, "expands to more than"),
        ("job.yaml", "a: &a [*a]", "expands to more than"),
        ("job.yaml", "[" * 100_000, "nest(s deeper|ing depth)"),
        ("dq.json", "[" * 100_000, "nests deeper"),
        ("dq.json", '{"data.sources":' + "[" * 50 + "]" * 50 + "}", "nests deeper"),
        ("dq.json", " " * 3_000_000, "larger than the limit"),
    ],
    ids=["aliases", "cycle", "deep YAML", "deep JSON", "deep value", "large"],
)
def test_a_file_past_a_limit_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        load_job(tmp_path / name)
