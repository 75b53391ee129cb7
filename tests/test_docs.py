"""The manual keeps up with the code."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

from griffin_airflow.jobs.documents import read_document
from griffin_airflow.jobs.json_schema import json_schema

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
SCHEMA = json.loads(json_schema())


def test_the_json_schema_is_current():
    assert (ROOT / "docs/job.schema.json").read_text() == json_schema(), "run `make schema`"


@pytest.mark.parametrize("path", sorted(ROOT.glob("example_configs/*.yaml")), ids=lambda p: p.name)
def test_the_json_schema_takes_each_example_and_no_unknown_key(path):
    validator, job = jsonschema.Draft202012Validator(SCHEMA), read_document(path)
    validator.validate(job)
    assert not validator.is_valid(job | {"mesures": []})


def test_every_key_of_a_job_is_documented():
    words = set(re.findall(r"\w+", " ".join(page.read_text() for page in PAGES)))
    models = [SCHEMA, *SCHEMA["$defs"].values()]
    keys = {key for model in models for key in model.get("properties", ())}
    assert keys - words - {"kwargs"} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}
