"""Airflow's configuration, read without the cost of importing Airflow."""

import configparser
import os
import re
from pathlib import Path

from griffin_airflow.errors import InputError


def _expanded(text: str) -> str:
    return os.path.expanduser(os.path.expandvars(text))  # noqa: PTH111


def airflow_home() -> Path:
    return Path(_expanded(os.environ.get("AIRFLOW_HOME") or "~/airflow")).absolute()


def griffin_home() -> Path:
    """The folder for our own files. It may not exist yet."""
    return airflow_home() / "griffin"


def option(name: str, section: str = "griffin") -> str | None:
    """From $AIRFLOW__SECTION__NAME, then from airflow.cfg. A blank value is None."""
    value = os.environ.get(f"AIRFLOW__{section}__{name}".upper())
    if value is None:
        path = _expanded(os.environ.get("AIRFLOW_CONFIG") or str(airflow_home() / "airflow.cfg"))
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read(path, encoding="utf-8")
        except (configparser.Error, UnicodeError):
            # The parser's own message quotes the line, which may hold a password.
            raise InputError(f"{path}: is not a valid INI file in UTF-8") from None
        value = parser.get(section, name, fallback="")
    return _expanded(value.strip()) or None


def remote_executor() -> str | None:
    """An executor that runs tasks on other machines, where `griffin_home` is another folder."""
    if os.environ.get("AIRFLOW_IS_K8S_EXECUTOR_POD"):  # Its pods are told that they are local.
        return "KubernetesExecutor"
    executors = map(str.strip, re.split("[,;]", option("executor", section="core") or ""))
    return next((name for name in executors if name and not name.endswith("LocalExecutor")), None)
