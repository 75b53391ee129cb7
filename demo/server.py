"""A whole Airflow on loopback, with all of its state in one folder."""

import base64
import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import psutil
import requests

_PARTS = {
    "api-server": [],
    "scheduler": ["--skip-serve-logs"],
    "triggerer": ["--skip-serve-logs"],
    "dag-processor": [],
}


class Airflow:
    """An API server, a scheduler, a triggerer and a DAG processor, with an admin and a viewer."""

    def __init__(
        self,
        home: Path,
        dags: Path,
        *,
        port: int = 0,
        prefix: str = "",
        env: dict[str, str] | None = None,
        web_only: bool = False,
    ) -> None:
        self._parts = {"api-server": []} if web_only else _PARTS
        with socket.create_server(("127.0.0.1", port)) as probe:
            port = probe.getsockname()[1]
        self.home, self.dags, self.url = home, dags, f"http://127.0.0.1:{port}{prefix}"
        self.passwords = {user: secrets.token_urlsafe(9) for user in ("admin", "viewer")}
        self.processes: dict[str, psutil.Popen] = {}
        self._tokens: dict[str, str] = {}
        self._http = requests.Session()
        self._http.trust_env = False
        settings = {
            "CORE__DAGS_FOLDER": dags,
            "CORE__LOAD_EXAMPLES": False,
            "CORE__PARALLELISM": 3,
            "CORE__DAGBAG_IMPORT_TIMEOUT": 120,
            "CORE__EXECUTION_API_SERVER_URL": f"{self.url}/execution/",
            "CORE__FERNET_KEY": base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(),
            "CORE__SIMPLE_AUTH_MANAGER_USERS": "admin:admin,viewer:viewer",
            "CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": home / "passwords.json",
            "API__HOST": "127.0.0.1",
            "API__PORT": port,
            "API__BASE_URL": self.url,
            "API_AUTH__JWT_SECRET": secrets.token_hex(32),
            "DAG_PROCESSOR__PARSING_PROCESSES": 1,
        }
        self.env = {key: value for key, value in os.environ.items() if "AIRFLOW" not in key}
        self.env |= {f"AIRFLOW__{key}": str(value) for key, value in settings.items()}
        self.env |= {"AIRFLOW_HOME": str(home), "no_proxy": "127.0.0.1", **(env or {})}

    def __enter__(self) -> Self:
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "passwords.json").touch(0o600)
        (self.home / "passwords.json").write_text(json.dumps(self.passwords))
        if not (self.home / "airflow.db").exists():
            self.cli("db", "migrate")
        try:
            for part, options in self._parts.items():
                with (self.home / f"{part}.log").open("w") as log:
                    command = [sys.executable, "-m", "airflow", part, *options]
                    output: dict[str, Any] = {"stdout": log, "stderr": log}
                    self.processes[part] = psutil.Popen(
                        command, env=self.env, cwd=self.home, start_new_session=True, **output
                    )
            self.wait_for("Airflow to start", self._is_up)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        everything = [*self.processes.values(), *self.descendants()]
        for stop in (psutil.Process.terminate, psutil.Process.kill):
            for process in everything:
                with suppress(psutil.NoSuchProcess):
                    stop(process)
            _gone, everything = psutil.wait_procs(everything, timeout=3)

    def descendants(self) -> list[psutil.Process]:
        running = [part for part in self.processes.values() if part.poll() is None]
        return [child for part in running for child in part.children(recursive=True)]

    def cli(self, *arguments: str, program: str = "airflow", check: bool = True) -> str:
        command = [str(Path(sys.executable).with_name(program)), *arguments]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        if check and done.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def token(self, user: str = "admin") -> str:
        if user not in self._tokens:
            login = {"username": user, "password": self.passwords[user]}
            answer = self._http.post(f"{self.url}/auth/token", json=login, timeout=60)
            self._tokens[user] = answer.json()["access_token"]
        return self._tokens[user]

    def request(self, method: str, path: str, user: str | None = "admin", **options: Any) -> Any:
        """The response from any path below the base URL. With no user, it is anonymous."""
        headers = {"Authorization": f"Bearer {self.token(user)}"} if user else {}
        headers |= {"Connection": "close"} | options.pop("headers", {})
        self._http.cookies.clear()
        return self._http.request(method, self.url + path, headers=headers, timeout=60, **options)

    def api(self, path: str, body: Any = None, method: str | None = None) -> Any:
        answer = self.request(method or ("POST" if body else "GET"), f"/api/v2/{path}", json=body)
        if not answer.ok:
            raise RuntimeError(f"{path}: {answer.status_code} {answer.text}")
        return answer.json()

    def wait_for(self, what: str, look: Callable[[], Any], seconds: float = 300) -> Any:
        deadline = time.monotonic() + seconds
        while not (found := look()):
            for part, process in self.processes.items():
                if process.poll() is not None:
                    log = (self.home / f"{part}.log").read_text()
                    raise RuntimeError(f"Airflow's {part} stopped:\n{log[-3000:]}")
            if time.monotonic() > deadline:
                raise TimeoutError(f"gave up waiting for {what}; the logs are in {self.home}")
            time.sleep(0.5)
        return found

    def unpause(self, dag_id: str) -> None:
        self.wait_for(f"the DAG {dag_id}", lambda: self.request("GET", f"/api/v2/dags/{dag_id}").ok)
        self.api(f"dags/{dag_id}", {"is_paused": False}, "PATCH")

    def trigger(self, dag_id: str, date: str | None = None, **conf: Any) -> str:
        """Starts a manual run, and gives its id."""
        self.unpause(dag_id)
        run = self.api(f"dags/{dag_id}/dagRuns", {"logical_date": date, "conf": conf})
        return str(run["dag_run_id"])

    def runs(self, dag_id: str) -> list[dict[str, Any]]:
        return list(self.api(f"dags/{dag_id}/dagRuns?order_by=run_after")["dag_runs"])

    def states(self, dag_id: str, run_id: str) -> dict[str, str]:
        tasks = self.api(f"dags/{dag_id}/dagRuns/{quote(run_id)}/taskInstances")["task_instances"]
        return {task["task_id"]: task["state"] for task in tasks}

    def finish(self, dag_id: str, run_id: str) -> dict[str, str]:
        """Each task's state, once the run has ended."""
        path = f"dags/{dag_id}/dagRuns/{quote(run_id)}"
        self.wait_for(path, lambda: self.api(path)["state"] in ("success", "failed"))
        return self.states(dag_id, run_id)

    def _is_up(self) -> bool:
        with suppress(requests.RequestException):
            health = self.request("GET", "/api/v2/monitor/health", user=None).json()
            awaited = self._parts.keys() & {"scheduler", "triggerer"}
            return all(health[part]["status"] == "healthy" for part in awaited)
        return False
