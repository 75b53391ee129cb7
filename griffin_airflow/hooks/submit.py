"""The Spark provider's `spark-submit`, with our code on board and nothing left running."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from airflow.providers.apache.spark.hooks.spark_submit import SparkSubmitHook
from airflow.sdk import Connection
from airflow.sdk.exceptions import AirflowException

from griffin_airflow.engine.driver import CONNECTIONS_ALIAS, CONNECTIONS_VARIABLE, WORKER_VARIABLE
from griffin_airflow.engine.jvm import tuned
from griffin_airflow.engine.settings import Installation, hide_secrets, launch_settings
from griffin_airflow.errors import InputError, MeasureError
from griffin_airflow.hooks.staging import staging_root
from griffin_airflow.jobs.job import Job

_PACKAGE = Path(__file__).parents[1]
_GRACE_SECONDS = 3
_KUBERNETES_SECRET = f"spark.kubernetes.driver.secretKeyRef.{CONNECTIONS_VARIABLE}"
_HADOOP_SECRETS = "spark.hadoop.hadoop.security.credential.provider.path"


class GriffinSubmitHook(SparkSubmitHook):
    """Runs `main(request)` of one of our modules as a Spark driver.

    With no connection, Spark is local, unless the job's or Spark's own settings name a master.
    """

    def __init__(
        self, job: Job, connection: Connection | None, secrets: Mapping[str, Mapping[str, str]]
    ) -> None:
        self._job, self._secrets, self._is_killed = job, secrets, False
        self._installation = Installation.find()
        self._users_settings = self._installation.defaults() | job.spark.conf
        master = self._users_settings.get("spark.master", "local[*]")
        self._given = connection or Connection(conn_id="local", conn_type="spark", host=master)
        where = f"connection {self._given.conn_id!r}"
        if self._given.conn_type not in ("spark", "k8s") or not self._given.host:
            raise InputError(f"{where}: must be of type spark or spark_connect, and have a host")
        mode = self._given.extra_dejson.get("deploy-mode")
        mode = mode or self._users_settings.get("spark.submit.deployMode")
        try:
            super().__init__(dict(job.spark.conf), name=f"griffin {job.name}", deploy_mode=mode)
        except NameError:  # How the provider says that its optional import failed.
            raise InputError(f"{where}: needs apache-airflow-providers-cncf-kubernetes") from None
        except ValueError as error:
            raise InputError(f"{where}: {error}") from None
        self.is_local: bool = self._connection["master"].startswith("local")
        self.is_cluster_mode: bool = mode == "cluster"
        self._binary = self._find_binary(is_named=connection is not None)
        if self.is_cluster_mode:
            self._check_cluster_mode(where)

    def get_connection(self, conn_id: str) -> Connection:  # type: ignore[override]
        return self._given

    def run(self, module: str, request: str, staging: str) -> None:
        """Blocks until the application ends. The request is no place for a secret."""
        settings = self._settings(staging)
        tuning = tuned(settings, self._installation) if self.is_local else nullcontext(settings)
        with TemporaryDirectory(prefix="griffin-") as folder, tuning as self._conf:
            self._conf, self._properties_file = hide_secrets(self._conf, self._installation, folder)
            # Inside the script, the request reaches the driver in every deploy mode.
            script = Path(folder, "griffin_driver.py")
            script.write_text(f"from {module} import main\nREQUEST = {request!a}\nmain(REQUEST)\n")
            if not self.is_local:
                self._py_files = _zip_package(Path(folder, "griffin_airflow.zip"))
            try:
                if not self._is_killed:
                    environment = self._environment()
                    self.submit(str(script), env=environment, start_new_session=True)
            except AirflowException:
                raise MeasureError(self._explain_failure()) from None
            except OSError as error:
                raise MeasureError(f"{self._binary} could not be run: {error}") from None
            finally:
                self._signal_all(signal.SIGKILL)

    def on_kill(self) -> None:
        """The provider would kill only the JVM, and leave the Python driver running."""
        self._is_killed = True
        try:
            if self.is_cluster_mode:
                super().on_kill()
        finally:
            self._signal_all(signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                if self._submit_sp:
                    self._submit_sp.wait(_GRACE_SECONDS)
            self._signal_all(signal.SIGKILL)

    def _get_spark_binary_path(self) -> list[str]:
        return [self._binary]

    def _find_binary(self, *, is_named: bool) -> str:
        """A connection takes the cluster's own `spark-submit` from PATH, if there is one."""
        name: str = self._connection["spark_binary"]
        if not (found := shutil.which(name) if is_named else None):
            return str(self._installation.home / "bin" / name)
        with suppress(MeasureError):  # It may be only a wrapper, as pip's is.
            self._installation = Installation.find(Path(found).resolve().parents[1])
        return found

    def _check_cluster_mode(self, where: str) -> None:
        if not (self._is_yarn or self._is_kubernetes):
            raise InputError(
                f"{where}: Spark runs Python in cluster mode only on YARN or Kubernetes"
            )
        if "://" not in staging_root(self._job):
            raise InputError(
                f"{where}: in cluster mode, results come back through a URI that the driver and "
                "the worker can both reach; set the job's `spark.staging` or `[griffin] staging`"
            )
        if self._secrets and not self._users_settings.keys() & {
            _KUBERNETES_SECRET,
            _HADOOP_SECRETS,
        }:
            raise InputError(
                f"{where}: in cluster mode, the credentials of {', '.join(self._secrets)} must "
                f"come from the cluster; set {_KUBERNETES_SECRET}, or keep them as "
                f"{CONNECTIONS_ALIAS} in the store at {_HADOOP_SECRETS}"
            )

    def _settings(self, staging: str) -> dict[str, str]:
        # Spark's log of a failed task quotes the row that it failed on.
        ours = {"spark.log.level": "OFF"}
        if self.is_cluster_mode and self._is_kubernetes:
            ours["spark.kubernetes.file.upload.path"] = f"{staging}/upload"
        settings = {key: value for key, value in ours.items() if key not in self._users_settings}
        settings |= launch_settings(
            self._job, self._installation, self._secrets, local=self.is_local
        )
        if self.is_cluster_mode:
            prefix = "spark.yarn.submit" if self._is_yarn else "spark.kubernetes.submission"
            settings[f"{prefix}.waitAppCompletion"] = "true"
        return settings

    def _environment(self) -> dict[str, str]:
        """Without Airflow's own variables, which may hold the store's credentials."""
        hidden = ("AIRFLOW", "SPARK_REMOTE", "SPARK_CONNECT_MODE")
        given = {key: value for key, value in os.environ.items() if not key.startswith(hidden)}
        if self._binary.startswith(str(self._installation.home)):
            given["SPARK_HOME"] = str(self._installation.home)
        if self.is_cluster_mode:
            return given
        if self.is_local:
            given = {"SPARK_LOCAL_IP": "127.0.0.1"} | given | {"PYSPARK_PYTHON": sys.executable}
        return given | {
            "PYSPARK_DRIVER_PYTHON": sys.executable,
            CONNECTIONS_VARIABLE: json.dumps(self._secrets),
            WORKER_VARIABLE: str(os.getpid()),
        }

    def _signal_all(self, number: signal.Signals) -> None:
        if self._submit_sp:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._submit_sp.pid, number)

    def _explain_failure(self) -> str:
        status = self._submit_sp.returncode if self._submit_sp else None
        if self._is_killed or (status and status < 0):
            return "Spark was killed"
        causes = re.findall(r"\w*(?:Exception|Error)\b: .+", self._submit_log_tail)
        return f"Spark failed: {causes[-1][:400] if causes else 'the log of the task says why'}"


def _zip_package(target: Path) -> str:
    with ZipFile(target, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(_PACKAGE.rglob("*")):
            if "__pycache__" not in path.parts:
                archive.write(path, path.relative_to(_PACKAGE.parent))
    return str(target)
