"""Debian's packages, unpacked into .work/tools. Nothing is installed, so root is not needed."""

import os
import shutil
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.servers import tool


def unpacked(package):
    """A folder like `/` with the package, and those of its dependencies that this machine lacks."""
    return tool(package, partial(_unpack, package))


def libraries(root):
    """The environment in which the programs below `root` find their libraries."""
    folders = sorted({str(library.parent) for library in root.rglob("lib*.so*")})
    return {"LD_LIBRARY_PATH": os.pathsep.join(folders)}


def _unpack(package, root):
    advice = f"the tests need {package}: install it and put its programs on PATH"
    if not shutil.which("apt-get"):
        raise RuntimeError(f"{advice}. Only on Debian can they fetch it themselves.")
    with TemporaryDirectory(dir=root.parent) as state:
        for name in ("lists", "archives"):
            Path(state, name, "partial").mkdir(parents=True)
        own = [f"Dir::State::lists={state}/lists", f"Dir::Cache={state}", "Debug::NoLocking=1"]
        apt = ["apt-get", "-qqy", *(f"--option={setting}" for setting in own)]
        download = ["install", "--download-only", "--no-install-recommends", "--reinstall", package]
        for command in (["update"], download):
            done = subprocess.run([*apt, *command], capture_output=True, text=True)
            if done.returncode:
                raise RuntimeError(f"{advice}. Fetching it failed:\n{done.stderr}")
        for archive in Path(state).glob("archives/*.deb"):
            subprocess.run(["dpkg", "--extract", archive, root], check=True)
