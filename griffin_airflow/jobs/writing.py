"""Writes a job as YAML that loads as the same job."""

from typing import Any

import yaml

from griffin_airflow.jobs.job import Job


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Our loader reads more as numbers than PyYAML's does, such as 1e3.
        style = "'" if data[:1] in set("0123456789+-.") and "e" in data.lower() else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(job: Job) -> str:
    document = job.model_dump(mode="json", exclude_defaults=True, exclude={"file"})
    for key, models in (("measures", job.measures), ("sinks", job.sinks)):
        for n, model in enumerate(models):
            written = document[key][n]
            first = {name: written[name] for name in ("name",) if name in written}
            last = {name: written.pop(name) for name in ("out",) if name in written}
            document[key][n] = first | {"type": model.type} | written | last
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
