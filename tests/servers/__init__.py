"""Real servers for tests, on loopback. Under root they run as nobody, since they refuse root."""

import fcntl
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

TOOLS = Path(__file__).resolve().parents[2] / ".work" / "tools"


def tool(name, fetch):
    """Its folder in `TOOLS`. The first caller has `fetch` make it, whole or not at all."""
    folder, draft = TOOLS / name, TOOLS / f"{name}.draft"
    TOOLS.mkdir(parents=True, exist_ok=True)
    with (TOOLS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            shutil.rmtree(draft, ignore_errors=True)
            fetch(draft)
            draft.rename(folder)
    return folder


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def unprivileged():
    """Arguments for `subprocess` that give up root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def hand_over(folder):
    """Give a folder and its contents to the user that servers run as."""
    if owner := unprivileged():
        for path in [folder, *folder.rglob("*")]:
            shutil.chown(path, owner["user"], owner["group"])


@contextmanager
def server_folder(name):
    with tempfile.TemporaryDirectory(prefix=f"griffin-{name}-") as folder:
        hand_over(Path(folder))
        yield Path(folder)


class Server:
    """A process that can be stopped and started again at the same `url`."""

    def __init__(self, url, command, folder, is_ready, env=None, stop_signal=signal.SIGTERM):
        self.url = url
        self._command, self._folder, self._env = command, folder, env or {}
        self._is_ready, self._stop_signal = is_ready, stop_signal
        self._log = folder / "server.log"

    def start(self):
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command,
                cwd=self._folder,
                env=os.environ | self._env,
                stdout=log,
                stderr=log,
                **unprivileged(),
            )
        wait = Retrying(
            retry=retry_if_result(lambda ready: not ready and self._process.poll() is None),
            stop=stop_after_delay(240),
            wait=wait_fixed(0.2),
            retry_error_callback=lambda _: False,
        )
        if not wait(self._is_ready):
            self.stop()
            raise RuntimeError(
                f"{self._command[0]} did not start:\n{self._log.read_text()[-3000:]}"
            )

    def stop(self):
        self._process.send_signal(self._stop_signal)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(30)
        self._process.kill()
        self._process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
