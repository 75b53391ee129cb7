import pytest

from griffin_airflow.errors import InputError
from griffin_airflow.profiler import Settings, load_settings
from tests.shared_data import SHARED, needs_shared


@needs_shared
def test_agooras_default_file_loads_as_it_is(tmp_path):
    text = (SHARED / "source-docs/agoora-profiler.txt").read_text()
    path = tmp_path / "defaults.yaml"
    path.write_text(text[text.index("# Title of") : text.index("Reference pandas")])
    assert load_settings(path, {}) == Settings()


def test_variables_beat_the_file_in_the_config_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config").mkdir()
    (tmp_path / "config/pandas_config.yaml").write_text("samples: {head: 1, tail: 2}")
    variables = {"SAMPLES_HEAD": "5", "HTML_STYLE_FULL__WIDTH": "False", "TITLE": "2024: Q1"}
    settings = load_settings(None, variables | {"HTML": "x", "SAMPLES_OTHER": "["})
    assert (settings.samples.head, settings.samples.tail, settings.title) == (5, 2, "2024: Q1")
    assert settings.html.style.full_width is False


@pytest.mark.parametrize(
    ("text", "variables", "message"),
    [
        ("check_recoded: true", {}, r"s\.yaml: check_recoded: this is not supported"),
        ("", {"CORRELATIONS_PHI__K_CALCULATE": "True"}, r"correlations\.phi_k\.calculate: this is"),
        ("", {"SAMPLES_HEAD": "many"}, r"\$SAMPLES_HEAD: samples\.head: .*integer"),
        ("sample: {}", {}, "sample: there is no such setting"),
        ("title: [", {}, r"s\.yaml: while parsing"),
    ],
)
def test_bad_settings_are_refused_by_name(tmp_path, text, variables, message):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_settings(tmp_path / "s.yaml", variables)
