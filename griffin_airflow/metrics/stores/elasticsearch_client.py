"""Plain JSON calls that Elasticsearch 7 to 9 and OpenSearch all accept."""

import json
from base64 import b64encode
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from typing import Annotated, Any, TypeVar

import elastic_transport as elastic
from elastic_transport.client_utils import url_to_node_config
from pydantic import Field, SecretStr

from griffin_airflow.errors import InputError, StoreError
from griffin_airflow.jobs.fields import Model
from griffin_airflow.metrics.stores.retries import with_retries

T = TypeVar("T")
Json = dict[str, Any]
Action = Sequence[Json]
"""The lines of one bulk item."""
_BULK_BYTES = 5 * 2**20


class Server(Model):
    url: SecretStr
    port: int | None = None
    login: str | None = None
    password: SecretStr | None = None
    api_key: SecretStr | None = None
    """As Elasticsearch encodes it, or `id:key`."""
    index: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_.-]*$")] = "griffin-results"
    ca_certs: str | None = None
    verify_certs: bool = True
    timeout: Annotated[float, Field(gt=0)] = 30
    retries: Annotated[int, Field(ge=0, le=20)] = 5

    def authorization(self) -> dict[str, str]:
        if self.api_key:
            key = "".join(self.api_key.get_secret_value().split())  # A pasted key may be wrapped.
            return {"authorization": f"ApiKey {_base64(key) if ':' in key else key}"}
        if self.login:
            password = self.password.get_secret_value() if self.password else ""
            return {"authorization": f"Basic {_base64(f'{self.login}:{password}')}"}
        return {}

    def node(self) -> elastic.NodeConfig:
        node = url_to_node_config(self.url.get_secret_value(), use_default_ports_for_scheme=True)
        has_port = f":{node.port}" in self.url.get_secret_value()
        port = self.port or (node.port if has_port or node.scheme == "https" else 9200)
        headers = {**node.headers, "accept": "application/json", **self.authorization()}
        node = replace(node, port=port, headers=headers, request_timeout=self.timeout)
        if node.scheme == "https":
            return replace(node, ca_certs=self.ca_certs, verify_certs=self.verify_certs)
        return node


class _PassingError(StoreError):
    """A failure that waiting may cure."""


class Client:
    def __init__(self, server: Server) -> None:
        try:
            node = server.node()
        except (ValueError, TypeError):  # Its text may quote a password in the URL.
            raise InputError(
                "the Elasticsearch connection needs a host, and http or https as its schema"
            ) from None
        self.name = f"the store at {node.scheme}://{node.host}:{node.port}/{server.index}"
        try:
            self._transport = elastic.Transport([node], max_retries=0, meta_header=False)
        except (ValueError, OSError) as error:
            raise InputError(f"{self.name}: {error}") from None
        self.retries = server.retries

    def call(
        self, method: str, path: str, body: Json | None = None, *, allow: Container[str] = ()
    ) -> Json | None:
        """The answer, or None if it is an error of a type in `allow`."""
        return self._with_retries(lambda: self._request(method, path, body, allow))

    def bulk(self, index: str, actions: Sequence[Action], *, allow: Container[str] = ()) -> None:
        """Apply every action, and make the changes visible to the next search."""
        batch: list[bytes] = []
        size = 0
        for number, action in enumerate(actions, 1):
            batch.append("".join(f"{json.dumps(line)}\n" for line in action).encode())
            size += len(batch[-1])
            if size >= _BULK_BYTES or number == len(actions):
                self._with_retries(lambda: self._send(index, batch, allow))
                size = 0

    def close(self) -> None:
        self._transport.close()

    def _with_retries(self, attempt: Callable[[], T]) -> T:
        return with_retries(attempt, self.retries, _PassingError)

    def _send(self, index: str, batch: list[bytes], allow: Container[str]) -> None:
        """Leaves in `batch` only what failed. A bulk call answers 200 even when items do."""
        answer = self._request("POST", f"/{index}/_bulk?refresh=true", b"".join(batch), ()) or {}
        outcomes = [outcome for item in answer["items"] for outcome in item.values()]
        failed = [
            (action, outcome)
            for action, outcome in zip(batch, outcomes, strict=True)
            if "error" in outcome and outcome["error"]["type"] not in allow
        ]
        batch[:] = [action for action, _ in failed]
        if failed:
            worst = min((outcome for _, outcome in failed), key=lambda o: _may_pass(o["status"]))
            what = f"refused {len(failed):,} of {len(outcomes):,} documents with"
            raise self._refusal(what, worst["status"], worst["error"])

    def _request(
        self, method: str, path: str, body: Json | bytes | None, allow: Container[str]
    ) -> Json | None:
        media = "application/x-ndjson" if isinstance(body, bytes) else "application/json"
        try:
            meta, answer = self._transport.perform_request(
                method, path, body=body, headers={"content-type": media}
            )
        except elastic.TlsError as error:
            hint = "for a private authority, set `ca_certs` in the connection's extra"
            raise StoreError(f"{self.name}: TLS failed: {error.message}; {hint}") from None
        except elastic.ConnectionTimeout:
            raise _PassingError(f"{self.name} did not answer in time") from None
        except elastic.ConnectionError as error:
            raise _PassingError(f"{self.name} cannot be reached: {error.message}") from None
        except elastic.SerializationError:
            raise _PassingError(f"{self.name} did not answer in JSON") from None
        if meta.status < 300 and isinstance(answer, dict):
            return answer
        problem = answer.get("error") if isinstance(answer, dict) else None
        if isinstance(problem, dict) and problem.get("type") in allow:
            return None
        raise self._refusal("answered", meta.status, problem)

    def _refusal(self, what: str, status: int, problem: Any) -> StoreError:
        if status == 401:
            why = "check the connection's login and password, or its `api_key`"
        elif isinstance(problem, dict):
            why = f"{problem.get('type')}: {problem.get('reason')}"[:300]
        else:
            why = "not an answer from Elasticsearch"
        kind = _PassingError if _may_pass(status) else StoreError
        return kind(f"{self.name} {what} {status}: {why}")


def _may_pass(status: int) -> bool:
    return status == 429 or status >= 500


def _base64(text: str) -> str:
    return b64encode(text.encode()).decode()
