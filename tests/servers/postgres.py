"""The system's PostgreSQL or else Debian's, with a cluster of its own."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.servers import Server, debian, free_port, hand_over, server_folder, unprivileged

PASSWORD = "pg-planted-secret"
_INITDB = "usr/lib/postgresql/*/bin/initdb"


def _programs(folder):
    """Their folder, and the environment that they need."""
    if initdb := max(Path("/").glob(_INITDB), default=None) or shutil.which("initdb"):
        return Path(initdb).resolve().parent, {}
    # A copy, as nobody may be unable to reach the checkout.
    root = shutil.copytree(debian.unpacked("postgresql"), folder / "programs", symlinks=True)
    return max(root.glob(_INITDB)).parent, debian.libraries(root)


@contextmanager
def postgres():
    """Its `url` is for SQLAlchemy."""
    with server_folder("postgres") as folder:
        (folder / "password").write_text(PASSWORD)
        hand_over(folder)
        programs, libraries = _programs(folder)
        env, port = os.environ | libraries, str(free_port())
        login = ["--username=griffin", "--pwfile=password", "--auth=scram-sha-256"]
        subprocess.run(
            [programs / "initdb", "data", *login, "--encoding=UTF8", "--no-locale", "--no-sync"],
            cwd=folder,
            env=env,
            check=True,
            stdout=subprocess.DEVNULL,
            **unprivileged(),
        )
        address = ["-h", "127.0.0.1", "-p", port]
        with Server(
            f"postgresql+psycopg://griffin:{PASSWORD}@127.0.0.1:{port}/postgres",
            [programs / "postgres", "-D", "data", *address, "-k", "", "-F"],
            folder,
            lambda: subprocess.call([programs / "pg_isready", "-q", *address], env=env) == 0,
            env,
            stop_signal=signal.SIGINT,  # SIGTERM would wait for every client to leave.
        ) as server:
            yield server
