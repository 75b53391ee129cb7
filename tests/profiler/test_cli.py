import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from griffin_airflow.cli import app
from griffin_airflow.errors import InputError

EXAMPLES = Path(__file__).parents[2] / "example_configs/profiler"
ORDERS, SCHEMA = EXAMPLES / "orders.csv", EXAMPLES / "orders.schema.json"


def run(*arguments):
    result = CliRunner().invoke(app, ["profile", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def integrity(path, *arguments):
    quality = json.loads(run(path, "--schema", SCHEMA, "--json", *arguments))["quality"]
    return {a["name"]: a["integrity"] for a in quality["attributes"] if a["integrity"] < 1}


def test_every_format_scores_alike(tmp_path):
    frame = pd.read_csv(ORDERS, dtype={"postcode": str})
    frame.to_parquet(tmp_path / "o.parquet")
    frame.to_json(tmp_path / "o.jsonl", orient="records", lines=True)
    for path in (ORDERS, tmp_path / "o.parquet", tmp_path / "o.jsonl"):
        assert integrity(path) == {"amount": 6 / 8, "postcode": 7 / 8, "state": 7 / 8}


def test_a_spreadsheets_export_gives_the_same_profile(tmp_path):
    text = ORDERS.read_text().replace(",", ";").replace(".", ",").replace("1240,", "1.240,")
    path = tmp_path / "o.csv"
    path.write_text(f"Orders\n{text.replace('true', 'TRUE')};;;;;;;\n", encoding="cp1252")
    options = ["--decimal", ",", "--skip-rows", "1", "--encoding", "cp1252"]
    assert run(path, "--json", *options) == run(ORDERS, "--json")


def test_spaced_fields_and_a_typeset_minus(tmp_path):
    path = tmp_path / "o.csv"
    path.write_text(ORDERS.read_text().replace(",", ", ").replace("-12", "\N{MINUS SIGN}12"))
    assert run(path, "--json") == run(ORDERS, "--json")


def test_one_word_among_numbers_fails_only_its_own_row(tmp_path):
    path = tmp_path / "o.csv"
    path.write_text("id,placed_at,amount\n1,x,5\n2,x,free\n")
    assert integrity(path) == {"amount": 0.5}


def test_tables_and_page(tmp_path):
    page, config = tmp_path / "page.html", EXAMPLES / "pandas_config.yaml"
    output = run(ORDERS, "--schema", SCHEMA, "--config", config, "-o", page, "--no-values")
    assert "8 rows, 8 columns" in output and "87.5%" in output
    assert "Attribute quality" in page.read_text() and "Oslo" not in page.read_text()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"Title\na,b\n1,2\n", "--skip-rows"),
        ("a.csv", b"Title,,\na,b,c\n", "--skip-rows"),
        ("a.csv", b"a;b\n1,5;2\n", "--decimal"),
        ("a.csv", b"a\n\xfc\n", "--encoding"),
        ("a.csv", b"a,b\n", "no rows"),
        ("a.csv", b"", "No columns"),
        ("a.jsonl", b'{"a": 1}\n\n{"a":\n', "line 3 is not JSON"),
        ("a.json", b'[{"a": 1}]', "line 1 is not one JSON object"),
        ("a.parquet", b"not a Parquet file", "magic bytes"),
        ("a.xlsx", b"", "must end in"),
    ],
)
def test_bad_files_are_named_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        run(tmp_path / name)


def test_the_page_never_replaces_the_data(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("a\n1\n")
    with pytest.raises(InputError, match="overwrite"):
        run(path, "-o", path)
