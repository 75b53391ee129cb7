"""Files as people save them."""

import gzip

import pytest

from tests.lake import hourly

CLEAN = 'id,zip,amount,note\n1,007,10.50,plain\n2,94301,3,"two\nlines, ""quoted"""\n3,,0.25,é\n'
PROFILE = {"type": "profiling", "columns": ["id", "zip", "amount", "note"], "distinct": "off"}
EXPECTED = {
    "total": 3, "id.data_type": "bigint", "zip.data_type": "string", "zip.null_count": 1,
    "zip.min_col_len": 3, "amount.max": 10.5, "amount.max_col_len": 5, "note.max_col_len": 19,
    "note.min_col_len": 1,
}  # fmt: skip
SEMICOLONS = (
    'id;zip;amount;note\n1;007;10,50;plain\n2;94301;3;"two\nlines, ""quoted"""\n3;;0,25;é\n'
)
SAME = {
    "clean": (CLEAN, {}),
    "byte-order mark": ("\ufeff" + CLEAN, {}),
    "crlf": (CLEAN.replace("\n", "\r\n"), {}),
    "semicolons and decimal commas": (SEMICOLONS, {}),
    "tabs": (SEMICOLONS.replace(";", "\t"), {}),
    "empty rows": ("\n,,,\n" + CLEAN.replace("\n3,", "\n\n,,,\n3,") + ",,,\n\n", {}),
    "header case": (CLEAN.replace("id,zip,amount", "ID, Zip ,AMOUNT"), {}),
    "title": ("Orders, by day\nQ1,,,\n" + CLEAN, {"skip_rows": 2}),
    "latin-1": (CLEAN.encode("latin-1"), {"options": {"encoding": "ISO-8859-1"}}),
    "utf-16": (CLEAN.encode("utf-16"), {"options": {"encoding": "UTF-16"}}),
    "gzip": (gzip.compress(CLEAN.encode()), {"path": "data.csv.gz"}),
}
REFUSED = {
    "title": ("Orders\n" + CLEAN, "skip_rows"),
    "padded title": ("Orders,,,\n" + CLEAN, "skip_rows"),
    "long row": (CLEAN + "4,1,1,MARKER,extra\n", "1 malformed"),
    "short row": (CLEAN + "4,MARKER\n", "malformed: keep"),
    "latin-1": (CLEAN.encode("latin-1"), "encoding"),
    "utf-16": (CLEAN.encode("utf-16"), "encoding"),
    "late change of line ending": (CLEAN + "4,1,1,x\n" * 300 + "4,1,1,x\r\n", "line ending"),
    "repeated name": (CLEAN.replace("zip", "ID"), "column 1"),
}


@pytest.mark.parametrize(("content", "options"), SAME.values(), ids=SAME)
def test_gives_the_clean_result(lake, content, options):
    source = {"path": "data.csv"} | options
    lake.text(source["path"], content)
    result = lake.one(source, PROFILE)
    assert {name: result.figures.metrics.get(name) for name in EXPECTED} == EXPECTED, result.message


@pytest.mark.parametrize(("content", "words"), REFUSED.values(), ids=REFUSED)
def test_names_the_file_and_the_cause(lake, content, words):
    lake.text("data.csv", content)
    result = lake.one("data.csv", PROFILE)
    assert result.status == "error"
    assert words in result.message and "data.csv" in result.message
    assert "MARKER" not in result.message


@pytest.mark.parametrize(
    "content", ["a,b\r\n1,x\nNaN,y\r\n", "a, b\n1, x\nNaN, y\n", "a,b\r1,x\rNaN,y"]
)
def test_mixed_line_endings_and_spaces_after_the_separator(lake, content):
    lake.text("data.csv", content)
    metrics = lake.one("data.csv", {"type": "profiling", "distinct": "off"}).figures.metrics
    assert [metrics[name] for name in ("total", "a.nan_count", "b.max_col_len")] == [2, 1, 1]


def test_malformed_rows_can_be_kept_and_are_then_measured(lake):
    lake.text("data.csv", "a,b\n1,2\n3\n")
    result = lake.one(
        {"path": "data.csv", "malformed": "keep"}, {"type": "completeness", "columns": "b"}
    )
    assert (result.figures.total, result.figures.bad) == (2, 1)


def test_checks_see_numbers_as_they_were_written(lake):
    lake.text("data.csv", "x,y\n10,9\n1.50,1\n")
    rules = [
        {"name": "typed", "condition": "x > y"},
        {"name": "whole", "column": "x", "type": "int"},
        {"name": "cents", "column": "x", "pattern": r"\d+(\.\d\d)?"},
    ]
    result = lake.one("data.csv", {"type": "validity", "rules": rules})
    assert result.figures.causes == {"typed": 0, "whole": 1, "cents": 0}


def test_declared_columns_name_a_file_with_no_header(lake):
    lake.text("data.csv", "1,007\n2,008\n")
    source = {"path": "data.csv", "columns": {"id": "int", "zip": "string"}}
    result = lake.one(source, {"type": "validity", "rules": [{"column": "zip", "length": 3}]})
    assert result.figures.metrics == {"total": 2, "valid": 2, "invalid": 0}


@pytest.mark.parametrize("file_format", ["csv", "parquet", "orc", "json", "avro"])
def test_columns_that_differ_in_order_or_number_are_never_misaligned(lake, file_format):
    for n, query in enumerate(["1 a, 'x' b", "'y' b, 2 a, 5 c", "3 a"]):
        folder = lake.folder / f"src/dt=20260101/hour={n // 2}"
        writer = lake.spark.sql(f"select {query}").write.mode("append").format(file_format)
        writer.save(str(folder), header=True)
    source = hourly("src", format=file_format, length="2h")
    metrics = lake.one(source, {"type": "profiling", "distinct": "off"}).figures.metrics
    assert [metrics[name] for name in ("a.avg", "b.null_count", "c.max")] == [2, 1, 5]


def test_text_has_one_column_and_a_file_uri_and_a_glob_are_paths(lake):
    lake.text("my logs/a b.txt", "one\ntwo\n")
    lake.text("my logs/nested/c[1].txt", "three\n")
    sources = {
        "uri": {"path": f"file://{lake.folder}/my logs", "format": "text"},
        "glob": "my logs/*.txt",
    }
    measures = (
        {"name": n, "source": n, "type": "completeness", "columns": "value"} for n in sources
    )
    assert [result.figures.total for result in lake.run(sources, *measures).values()] == [3, 2]


def test_json_that_does_not_parse_is_never_dropped(lake):
    lake.text("a.jsonl", '\ufeff{"a": 1}\r\n\r\n{"a": 2}\r\n')
    lake.text("b.jsonl", '{"a": 1}\n{"a": MARKER\n')
    lake.text("c.json", '[\n  {\n"a": 1\n},\n  {\n"a": 2\n}\n]\n')
    sources = {"a": "a.jsonl", "b": "b.jsonl", "c": "c.json"}
    sources["d"] = {"path": "c.json", "options": {"multiLine": True}}
    results = lake.run(sources, *({"name": n, "source": n, "type": "volume"} for n in sources))
    assert results["a"].figures.metrics == results["d"].figures.metrics == {"total": 2}
    assert "1 malformed" in results["b"].message and "MARKER" not in results["b"].message
    assert "multiLine" in results["c"].message


def test_a_file_of_another_format_is_named(lake):
    lake.text("src/data", "a,b\n")
    assert "src/data is not a whole Parquet file" in lake.one("src", {"type": "volume"}).message
