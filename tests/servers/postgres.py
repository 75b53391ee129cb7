"""The system's PostgreSQL, with a cluster of its own."""

import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.servers import Server, free_port, hand_over, server_folder, unprivileged

PASSWORD = "pg-planted-secret"


def _programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := debian[-1] if debian else shutil.which("initdb")):
        raise RuntimeError(
            "the tests need PostgreSQL; install it with `apt-get install postgresql`"
        )
    return Path(initdb).resolve().parent


@contextmanager
def postgres():
    """Its `url` is for SQLAlchemy."""
    programs, port = _programs(), str(free_port())
    with server_folder("postgres") as folder:
        (folder / "password").write_text(PASSWORD)
        hand_over(folder)
        login = ["--username=griffin", "--pwfile=password", "--auth=scram-sha-256"]
        subprocess.run(
            [programs / "initdb", "data", *login, "--encoding=UTF8", "--no-locale", "--no-sync"],
            cwd=folder,
            check=True,
            stdout=subprocess.DEVNULL,
            **unprivileged(),
        )
        address = ["-h", "127.0.0.1", "-p", port]
        with Server(
            f"postgresql+psycopg://griffin:{PASSWORD}@127.0.0.1:{port}/postgres",
            [programs / "postgres", "-D", "data", *address, "-k", "", "-F"],
            folder,
            lambda: subprocess.call([programs / "pg_isready", "-q", *address]) == 0,
            stop_signal=signal.SIGINT,  # SIGTERM would wait for every client to leave.
        ) as server:
            yield server
