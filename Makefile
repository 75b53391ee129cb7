# Everything is installed into .venv, and every run keeps its state in .work.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
UV := $(shell command -v uv || echo "$(BIN)/uv")

export PATH := $(BIN):$(PATH)
export AIRFLOW_HOME := $(CURDIR)/.work/airflow
# Without bytecode, every start of Airflow would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup java lint test quick demo demo-streaming up bench schema constraints

setup: java .venv/installed

java:
	@"$${JAVA_HOME:+$$JAVA_HOME/bin/}java" -version >/dev/null 2>&1 || { \
	  echo "Spark needs Java 17 or later, and none was found. Install one (on Debian:" >&2; \
	  echo "apt-get install openjdk-17-jre-headless), or correct JAVA_HOME." >&2; exit 1; }

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11" \
	  if sys.version_info < (3, 11) else 0)'
	test -x "$(BIN)/python" || $(PYTHON) -m venv .venv
	test -x "$(UV)" || { "$(BIN)/python" -m ensurepip && "$(BIN)/python" -m pip install -q uv; }
	"$(UV)" pip install -q --compile-bytecode -p .venv -c constraints.txt -e ".[postgres]" --group dev
	@touch $@

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/lint-imports
	.venv/bin/mypy

test: lint
	.venv/bin/pytest $(ARGS)

quick: lint
	.venv/bin/pytest -m "not slow" $(ARGS)

demo: setup
	@.venv/bin/python -m demo

demo-streaming: setup
	@.venv/bin/python -m demo.streaming

up: setup
	@.venv/bin/python -m demo up

bench: setup
	.venv/bin/python -m benchmarks $(ARGS)

schema: setup
	.venv/bin/python -m griffin_airflow.jobs.json_schema > docs/job.schema.json

# Pins what is installed now.
constraints:
	"$(UV)" pip freeze -p .venv --exclude-editable | grep -Ev '^(pip|setuptools|uv)==' > constraints.txt
