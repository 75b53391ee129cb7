"""A job's checkpoint folder: Spark's offsets, the messages still in range, and our state."""

from typing import Any

from pydantic import ValidationError
from pyspark.sql import SparkSession

from griffin_airflow.engine.driver import HadoopFiles, hadoop_configuration
from griffin_airflow.engine.streaming.state import State, layout_of
from griffin_airflow.errors import InputError
from griffin_airflow.jobs.job import Job


class Checkpoint:
    def __init__(self, spark: SparkSession, job: Job, folder: str) -> None:
        self._job, self._files = job, HadoopFiles(spark)
        java: Any = spark._jvm
        self._path = java.org.apache.hadoop.fs.Path
        self._owner_only = java.org.apache.hadoop.fs.permission.FsPermission("700")
        self._system = self._path(folder).getFileSystem(hadoop_configuration(spark))
        qualified = self._system.makeQualified(self._path(folder)).toString()
        self._root: str = qualified if "://" in qualified else qualified.replace(":/", ":///", 1)
        self.offsets = f"{self._root}/spark"
        self._advice = f"to start afresh, remove {folder} or name another `stream.checkpoint`"

    def rows(self, batch: int) -> str:
        return f"{self._root}/rows/{batch}"

    def last_planned_batch(self) -> int:
        return max(self._numbers("spark/offsets"), default=-1)

    def load(self, topic_ids: dict[str, str]) -> State:
        job, layout = self._job, layout_of(self._job)
        if not (saved := self._numbers("state")):
            return self._first_state(topic_ids)
        stream = self._system.open(self._path(f"{self._root}/state/{max(saved)}"))
        try:
            state = State.model_validate_json(bytes(stream.readAllBytes()))
        except ValidationError:
            raise self._unusable("it is damaged, or another version wrote it") from None
        finally:
            stream.close()
        if changed := [key for key in layout if layout[key] != state.layout.get(key)]:
            raise self._unusable(f"the {' and '.join(changed)} of {job.name} changed")
        if others := [key for key, known in state.topic_ids.items() if topic_ids[key] != known]:
            topic = others[0].rpartition("/")[2]
            raise self._unusable(f"the topic {topic!r} was made anew, or is on other brokers")
        state.topic_ids = topic_ids
        if state.batch > self.last_planned_batch():
            raise self._unusable("Spark's offsets are gone from it")
        return state

    def save(self, state: State) -> None:
        """The rename commits a round. What it leaves unused goes only afterwards."""
        older, folder = self._numbers("state"), f"{self._root}/state"
        self._files.write(f"{folder}/draft", state.model_dump_json().encode())
        self._files.rename(f"{folder}/draft", f"{folder}/{max(older, default=0) + 1}")
        unused = set(self._numbers("rows")) - {segment.batch for segment in state.segments}
        self._remove(*(f"state/{n}" for n in older), *(f"rows/{batch}" for batch in unused))

    def _first_state(self, topic_ids: dict[str, str]) -> State:
        assert self._job.stream
        if self._job.stream.clear:
            self._remove("spark", "rows")
        elif self.last_planned_batch() >= 0:
            raise self._unusable("it has offsets but no state")
        if not self._system.exists(root := self._path(self._root)):
            self._system.mkdirs(root)
            self._system.setPermission(root, self._owner_only)  # It will hold messages.
        state = State(layout=layout_of(self._job), topic_ids=topic_ids)
        self.save(state)
        return state

    def _unusable(self, cause: str) -> InputError:
        return InputError(f"{self._job.where}: cannot use its checkpoint: {cause}; {self._advice}")

    def _numbers(self, folder: str) -> list[int]:
        path = self._path(f"{self._root}/{folder}")
        listed = self._system.listStatus(path) if self._system.exists(path) else ()
        return [int(name) for entry in listed if (name := entry.getPath().getName()).isdecimal()]

    def _remove(self, *names: str) -> None:
        for name in names:
            self._system.delete(self._path(f"{self._root}/{name}"), True)
