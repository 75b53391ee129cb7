"""How the server runs. `griffin profiler serve` holds the defaults."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class ServerOptions:
    host: str
    port: int
    payload: Literal["html", "json"]
    timeout: float
    read_timeout: float
    workers: int
    max_calls: int
    service_version: str
    tls_cert: Path | None
    tls_key: Path | None
    tls_client_ca: Path | None
