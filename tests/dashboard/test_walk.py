"""Griffin's user guide, in Chromium, against a whole Airflow under a URL prefix."""

import json
import re
import shutil
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest
from playwright.sync_api import expect
from pyarrow import parquet

from griffin_airflow.jobs.loading import load_job
from tests.dashboard.browser import logged_in
from tests.servers.airflow import airflow as start_airflow

pytestmark = pytest.mark.slow
MARKUP = "<img src=x onerror=alert(1)>"
JOB = """
name: seed
sources:
  orders: {path: ../orders, partition: YYYYMMdd-HH}
  copies: {path: ../copies, partition: YYYYMMdd-HH}
measures:
  - {name: ids, type: referential_integrity, source: copies, target: orders, key: id}
"""
DAGS = """
from airflow.sdk import DAG
from griffin_airflow import GriffinCatalogOperator, GriffinProfileOperator, create_dag

seed = create_dag("seed.yaml")
with DAG("side") as side:
    conf = {"spark.sql.warehouse.dir": "%(home)s/warehouse", "spark.hadoop.javax.jdo.option."
            "ConnectionURL": "jdbc:derby:memory:metastore;create=true"}
    GriffinCatalogOperator(task_id="catalog", databases="default", spark={"conf": conf})
    GriffinProfileOperator(task_id="profile", job={
        "name": "sampled",
        "sources": {"orders": {"path": "../orders"}},
        "measures": [
            {"name": "rows", "type": "volume", "source": "orders"},
            {"name": "attributes", "type": "attribute_quality", "source": "orders",
             "data_schema": {"properties": {"amount": {"type": "number", "maximum": 10**6}}}},
        ],
    })
"""


def prepare(dags):
    """Of each hour's 1,000 orders, 999 are copied: the guide's own example."""
    for path in dags.glob("*.py"):
        if path.name != "from_the_form.py":
            path.unlink()
    shutil.rmtree(dags.parent / "example_configs")
    (dags / "seed.yaml").write_text(JOB)
    (dags / "seed.py").write_text(DAGS % {"home": dags.parent})
    for hour in (datetime.now(UTC) - timedelta(hours=n) for n in range(3)):
        for table, rows in (("orders", range(1000)), ("copies", range(999))):
            folder = dags.parent / table / f"dt={hour:%Y%m%d}" / f"hour={hour:%H}"
            folder.mkdir(parents=True)
            parquet.write_table(pa.table({"id": rows, "amount": rows}), folder / "0.parquet")


@pytest.fixture(scope="module")
def airflow():
    env = {"AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "8"}
    with start_airflow(prepare, prefix="/team/airflow", env=env) as server:
        yield server


def first_run(airflow, dag_id):
    airflow.wait_for(dag_id, lambda: airflow.request("GET", f"/api/v2/dags/{dag_id}").ok)
    run_id = airflow.wait_for("a run", lambda: airflow.runs(dag_id))[0]["dag_run_id"]
    return run_id, airflow.finish(dag_id, run_id)


def test_the_guide_from_assets_to_the_side_panel(airflow, tmp_path):
    airflow.unpause("seed")
    with logged_in(airflow.url, airflow.passwords["admin"], theme="dark") as page:
        assert first_run(airflow, "seed")[1] == {"measure": "success", "gate": "success"}
        page.get_by_role("link", name="Data Quality").click()
        ui = page.frame_locator("iframe")

        def follow(name):
            ui.get_by_role("link", name=name, exact=True).first.click()

        expect(ui.locator("html")).to_have_class("dark")
        follow("Data Assets")
        ui.locator("summary", has_text="orders").click()
        expect(ui.locator("details[open]")).to_contain_text(
            re.compile(r"amount\s*bigint.*ids", re.S)
        )

        follow("Measures")
        follow("Create Measure")
        for side, name in (("source", "orders"), ("target", "copies")):
            asset = ui.locator(f"#{side} option", has_text=name).get_attribute("value")
            ui.locator(f"#{side} select").select_option(asset)
            for column in ("id", "amount"):
                ui.locator(f"#{side} [value={column}]").check()
        ui.get_by_label("Operator for amount").select_option(">=")
        ui.get_by_label("Measure Name").fill("copied")
        ui.get_by_label("Organization").fill(MARKUP)
        ui.get_by_role("button", name="Submit").click()
        expect(ui.get_by_text("target.amount >= source.amount")).to_be_visible()

        follow("Jobs")
        follow("Create Job")
        ui.get_by_label("Job Name").fill("seed")
        for side in ("Source", "Target"):
            ui.get_by_label(f"{side} Partition").fill("YYYYMMdd-HH")
        ui.get_by_role("button", name="Submit").click()
        expect(ui.locator("#refusal")).to_contain_text("already a job or a DAG called 'seed'")
        ui.get_by_label("Job Name").fill("hourly")
        ui.get_by_role("button", name="Submit").click()
        expect(ui.locator("tr", has_text="hourly")).to_contain_text("every 1h")
        with page.expect_download() as download:
            follow("YAML")
        download.value.save_as(tmp_path / "job.yaml")
        assert load_job(tmp_path / "job.yaml").measures[0].match[1].op == ">="

        run_id, states = first_run(airflow, "hourly")
        assert states == {"measure": "success", "gate": "failed"}
        follow("Health")
        expect(ui.locator("h2").first).to_have_text(MARKUP)
        expect(ui.locator(".tile.unhealthy")).to_contain_text("99.9%")
        expect(ui.locator(".tile.healthy")).to_contain_text("ids")

        follow("DQ Metrics")
        ui.locator(".plot.js-plotly-plot").first.click()
        box = ui.locator(".large .point").first.bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        expect(ui.locator("#panel")).to_contain_text("1 of 1,000 rows is bad")
        ticks = ui.locator(".large .xaxislayer-above").text_content()
        box = ui.locator(".large").bounding_box()
        page.mouse.move(box["x"] + 200, box["y"] + 100)
        page.mouse.down()
        page.mouse.move(box["x"] + 400, box["y"] + 100, steps=5)
        page.mouse.up()
        expect(ui.locator(".large .xaxislayer-above")).not_to_have_text(ticks)

        follow("Airflow run")
        expect(page).to_have_url(re.compile("/team/airflow/dags/hourly/runs/scheduled"))
        expect(page.locator("iframe")).to_have_count(0)
        page.goto(f"{airflow.url}/dags/hourly")
        page.locator("a[href$='plugin/griffin-job']").click()
        expect(ui.locator(".cell.unhealthy")).to_have_count(1)
        for task in ("measure", "gate"):
            links = airflow.api(f"{airflow._task('hourly', run_id, task)}/links")["extra_links"]
            page.goto(links["Data quality"])
            expect(page.locator("#panel")).to_contain_text("1 of 1,000 rows is bad")

        page.goto(f"{airflow.url}/griffin/jobs")
        page.get_by_role("link", name="Edit").click()
        page.get_by_label("Interval").fill("7200")
        page.get_by_role("button", name="Submit").click()
        airflow.wait_for(
            "the edit", lambda: airflow.api("dags/hourly")["timetable_summary"] == "every 2h"
        )
        page.get_by_role("button", name="Delete").click()
        page.get_by_role("button", name="Really delete?").click()
        expect(page.locator("tr", has_text="hourly")).to_have_count(0)
        airflow.wait_for("the DAG to go", lambda: airflow.api("dags/hourly")["is_stale"])


def test_the_catalog_and_profile_operators_leave_their_records(airflow):
    run_id = airflow.trigger("side")
    assert airflow.finish("side", run_id) == {"catalog": "success", "profile": "success"}
    catalog = json.loads(airflow.api("variables/griffin.catalog.side.catalog")["value"])
    assert (catalog["dag_id"], catalog["assets"]) == ("side", [])
    [stored] = airflow.request(
        "GET", "/griffin/api/v1/metrics/values?metricName=sampled&size=9"
    ).json()
    assert (stored["value"]["sampled"], stored["value"]["amount.quality"]) == (1000, 0.875)
    page = airflow.request("GET", "/griffin/job?dag_id=side").text
    assert "Not measured</span>" in page.partition("<table")[0], "its other measure has not run"
