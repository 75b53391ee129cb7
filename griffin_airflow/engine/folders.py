"""Puts files with exact names on Spark's file systems, which a DataFrame writer cannot do."""

import posixpath
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyspark.sql import SparkSession

from griffin_airflow.errors import MeasureError


class Folder:
    """Emptied when it is opened, so that a rerun leaves nothing of the run before."""

    def __init__(self, spark: SparkSession, path: str) -> None:
        self._spark, self.path = spark, path
        self._jvm: Any = None if ".connect." in type(spark).__module__ else spark._jvm
        if self._jvm:
            self._file_system().delete(self._hadoop_path(path), True)
            return
        if not path.startswith("/"):
            raise MeasureError(
                "Spark Connect can name files only on the server's default file system; "
                f"write {path} with no scheme or host"
            )
        # Overwriting with no partitions is the one way in which Connect deletes files.
        nothing = spark.sql("SELECT 0 AS a, 0 AS b LIMIT 0").write.partitionBy("a")
        nothing.option("mapreduce.fileoutputcommitter.marksuccessfuljobs", False)
        nothing.parquet(path, mode="overwrite")

    def put(self, name: str, lines: Iterable[str]) -> str:
        destination = posixpath.join(self.path, name)
        with TemporaryDirectory() as private:
            local = Path(private, "file")
            with local.open("w", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in lines)
            if self._jvm:
                source, target = self._hadoop_path(f"file:{local}"), self._hadoop_path(destination)
                self._file_system().copyFromLocalFile(False, True, source, target)
            else:
                self._spark.copyFromLocalToFs(str(local), destination)
        return destination

    def _hadoop_path(self, path: str) -> Any:
        return self._jvm.org.apache.hadoop.fs.Path(path)

    def _file_system(self) -> Any:
        settings = self._spark._jsparkSession.sessionState().newHadoopConf()
        return self._hadoop_path(self.path).getFileSystem(settings)
