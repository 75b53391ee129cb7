"""`griffin profile` and `griffin profiler serve`."""

import json
import logging
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from griffin_airflow.errors import InputError

if TYPE_CHECKING:
    from griffin_airflow.profiler import Quality

profiler_app = typer.Typer(help="The gRPC profiler service.", no_args_is_help=True)

Config = Annotated[
    Path | None, typer.Option(help="Report settings. Default: config/pandas_config.yaml, if any.")
]


def profile(
    file: Annotated[Path, typer.Argument(help="A CSV, JSON Lines or Parquet file.", exists=True)],
    schema: Annotated[
        Path | None,
        typer.Option(help="A JSON Schema or Avro schema to score.", exists=True, dir_okay=False),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the HTML page here.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
    values: Annotated[bool, typer.Option(help="Include sample rows and top values.")] = True,
    config: Config = None,
    separator: Annotated[str | None, typer.Option(help="CSV: between fields.")] = None,
    decimal: Annotated[Literal[".", ","] | None, typer.Option(help="CSV: decimal mark.")] = None,
    skip_rows: Annotated[int, typer.Option(min=0, help="CSV: lines above the header.")] = 0,
    encoding: Annotated[str, typer.Option(help="Of a text file.")] = "utf-8-sig",
) -> None:
    """Profile a file, and score its attribute quality against a schema."""
    from griffin_airflow.profiler import inspect_quality, load_settings
    from griffin_airflow.profiler.files import CsvOptions, read_sample
    from griffin_airflow.profiler.page import render_page
    from griffin_airflow.profiler.payload import profile_document
    from griffin_airflow.profiler.profile import build_profile
    from griffin_airflow.profiler.records import to_table
    from griffin_airflow.profiler.schemas import SchemaError, read_schema
    from griffin_airflow.profiler.terminal import print_summary

    if output and output.exists() and any(output.samefile(p) for p in (file, schema) if p):
        raise InputError(f"{output}: the page would overwrite an input")
    settings = load_settings(config, os.environ)
    options = CsvOptions(separator, decimal, skip_rows, encoding)
    try:
        schema_text = schema.read_text(encoding="utf-8-sig") if schema else ""
        declared = read_schema(schema_text, settings.limits) if schema else {}
        sample = read_sample(file, declared, options, settings.limits)
        quality = inspect_quality(sample, schema_text, settings) if schema else None
        result = build_profile(to_table(sample, settings.limits), settings, row_values=values)
    except (SchemaError, UnicodeError, OSError) as error:
        raise InputError(f"{schema}: {error}") from error
    except InputError as error:
        raise InputError(f"{file}: {error}") from error

    if output:
        try:
            output.write_text(render_page(result, quality, settings), encoding="utf-8")
        except OSError as error:
            raise InputError(f"{output}: {error.strerror}") from error
    if as_json:
        print(json.dumps(profile_document(result) | _quality_document(quality)))
    else:
        print_summary(result, quality)


def _quality_document(quality: "Quality | None") -> dict[str, Any]:
    if quality is None:
        return {}
    attributes = [asdict(score) | {"quality": score.quality} for score in quality.attributes]
    return {"quality": asdict(quality) | {"quality": quality.quality, "attributes": attributes}}


def _option(name: str, help: str, **checks: Any) -> Any:
    return typer.Option(envvar=f"PROFILER_{name}", help=help, **checks)


@profiler_app.command()
def serve(
    host: Annotated[str, _option("SERVER_HOST", "The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, _option("SERVER_PORT", "0 picks a free one.", min=0, max=65535)] = 8089,
    payload: Annotated[
        Literal["html", "json"], _option("PAYLOAD", "Agents from June 2026 on need json.")
    ] = "html",
    timeout: Annotated[int, _option("TIMEOUT", "Seconds of work for a call.", min=1)] = 30,
    read_timeout: Annotated[int, _option("READ_TIMEOUT", "Seconds to send a stream.", min=1)] = 120,
    workers: Annotated[int, _option("WORKERS", "Calls worked on at once.", min=1)] = 2,
    max_calls: Annotated[int, _option("MAX_CALLS", "Calls admitted at once.", min=1)] = 10,
    tls_cert: Annotated[Path | None, _option("TLS_CERT", "A PEM certificate chain.")] = None,
    tls_key: Annotated[Path | None, _option("TLS_KEY", "Its PEM private key.")] = None,
    tls_client_ca: Annotated[
        Path | None, _option("TLS_CLIENT_CA", "Admit only clients that this authority signed.")
    ] = None,
    config: Config = None,
) -> None:
    """Serve ProfileDataStream and InspectQuality until stopped."""
    import asyncio

    from griffin_airflow.profiler import load_settings
    from griffin_airflow.profiler.service import server
    from griffin_airflow.profiler.service.options import ServerOptions

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    options = ServerOptions(
        host=host,
        port=port,
        payload=payload,
        timeout=timeout,
        read_timeout=read_timeout,
        workers=workers,
        max_calls=max_calls,
        service_version=os.environ.get("SDM_PROFILER_SERVICE_VERSION", "default"),
        tls_cert=tls_cert,
        tls_key=tls_key,
        tls_client_ca=tls_client_ca,
    )
    asyncio.run(server.serve(options, load_settings(config, os.environ)))
