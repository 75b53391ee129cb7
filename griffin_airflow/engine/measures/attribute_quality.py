"""Attribute quality: a sample of each window, scored against a schema where the driver runs."""

import posixpath

from griffin_airflow.engine import sql
from griffin_airflow.engine.plans import Plan, Values
from griffin_airflow.engine.sample_quality import inspect
from griffin_airflow.engine.sources.cohort import Cohort
from griffin_airflow.engine.tables import Table
from griffin_airflow.errors import MeasureError
from griffin_airflow.jobs.measures import AttributeQuality
from griffin_airflow.metrics.results import Figures


def plan(measure: AttributeQuality, table: Table, cohort: Cohort) -> Plan:
    assert isinstance(measure.data_schema, dict), "loading reads the schema file"
    workspace = cohort.workspace

    def figures(values: Values) -> Figures:
        rows = cohort.only(values.window)[measure.source]
        columns = ", ".join(column.sql for column in rows.columns())
        records = sql.select([f"to_json(struct({columns})) AS record"], rows.rows)
        # By hash, so that the sample is spread over the window and a rerun draws the same one.
        query = (
            f"SELECT record FROM {records} ORDER BY xxhash64(record) LIMIT {measure.sample_rows}"
        )
        if not (sample := [row[0] for row in workspace.spark.sql(query).collect()]):
            return Figures(metrics={"sampled": 0})
        found = inspect(
            sample, measure.data_schema, page=bool(measure.report), show_rows=measure.show_rows
        )
        metrics = found["metrics"] | {"sampled": len(sample)}
        if measure.report:
            start = workspace.windows[values.window].start
            name = f"{workspace.job.name}/{measure.name}/{start:%Y%m%dT%H%M%SZ}.html"
            metrics["report"] = _write(posixpath.join(measure.report, name), found["page"])
        findings = [
            f"{name.removesuffix('.integrity')} breaks the schema in "
            f"{round((1 - share) * len(sample)):,} of {len(sample):,} sampled rows"
            for name, share in metrics.items()
            if name.endswith(".integrity") and share < 1
        ]
        return Figures(metrics=metrics, findings=() if measure.health.bounds else tuple(findings))

    return Plan([], figures)


def _write(uri: str, page: str) -> str:
    from pyarrow import fs

    try:
        files, path = fs.FileSystem.from_uri(uri) if "://" in uri else (fs.LocalFileSystem(), uri)
        files.create_dir(posixpath.dirname(path))
        with files.open_output_stream(path) as file:
            file.write(page.encode())
    except (OSError, ValueError) as error:
        raise MeasureError(f"the report {uri} could not be written: {error}") from None
    return uri
