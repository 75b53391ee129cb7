"""Starts the server, with health and reflection, and stops it cleanly on a signal."""

import asyncio
import logging
import signal
import ssl
from functools import partial
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from griffin_airflow.errors import GriffinError, InputError
from griffin_airflow.profiler.service import wire, work
from griffin_airflow.profiler.service.calls import Profiler
from griffin_airflow.profiler.service.options import ServerOptions
from griffin_airflow.profiler.service.workers import Workers
from griffin_airflow.profiler.settings import Settings

log = logging.getLogger(__name__)

CHANNEL_OPTIONS = [
    # Agents ping every 30 s even when idle, for which gRPC's defaults would drop them.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
    # Our own pings find clients that vanished.
    ("grpc.keepalive_time_ms", 60_000),
    # Otherwise a second server would silently share the port.
    ("grpc.so_reuseport", 0),
]


async def serve(options: ServerOptions, settings: Settings) -> None:
    # With room above the limit, an oversized record gets the protocol's error and not gRPC's.
    largest_message = min(settings.limits.bytes + 4 * 2**20, 2**31 - 1)
    server = grpc.aio.server(
        options=[*CHANNEL_OPTIONS, ("grpc.max_receive_message_length", largest_message)]
    )
    address = _bind(server, options)
    workers = Workers(options.workers, options.timeout)
    server.add_generic_rpc_handlers([_handlers(Profiler(options, settings, workers))])
    status = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    reflection.enable_server_reflection(
        [wire.SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )

    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    try:
        # The first worker waits for the libraries to load. No caller should.
        trial = await workers.run(partial(work.quality, [], "", settings))
        if trial.failure:
            raise GriffinError(f"workers cannot start: {trial.failure.message}")
        await status.set(wire.SERVICE, health_pb2.HealthCheckResponse.SERVING)
        await server.start()
        log.info("Serving %s profiles on %s", options.payload, address)
        await stop.wait()
        log.info("Stopping once the calls in progress have ended")
        await status.enter_graceful_shutdown()
    finally:
        await server.stop(grace=options.timeout)
        await asyncio.to_thread(workers.close)


def _handlers(profiler: Profiler) -> Any:
    methods: dict[str, Any] = {
        "ProfileDataStream": grpc.stream_stream_rpc_method_handler(
            profiler.profile, wire.ProfileRequest.FromString, wire.ProfileResponse.SerializeToString
        ),
        "InspectQuality": grpc.stream_unary_rpc_method_handler(
            profiler.inspect,
            wire.InspectionRequest.FromString,
            wire.InspectionResponse.SerializeToString,
        ),
    }
    return grpc.method_handlers_generic_handler(wire.SERVICE, methods)


def _bind(server: grpc.aio.Server, options: ServerOptions) -> str:
    host = f"[{options.host.strip('[]')}]" if ":" in options.host else options.host
    address = f"{host}:{options.port}"
    try:
        if options.tls_cert or options.tls_key or options.tls_client_ca:
            return f"{host}:{server.add_secure_port(address, _credentials(options))}"
        return f"{host}:{server.add_insecure_port(address)}"
    except RuntimeError as error:
        raise InputError(f"cannot listen on {address}; is it in use, or not local?") from error


def _credentials(options: ServerOptions) -> grpc.ServerCredentials:
    cert, key, client_ca = options.tls_cert, options.tls_key, options.tls_client_ca
    if not (cert and key):
        raise InputError("TLS needs both --tls-cert and --tls-key")
    try:
        # gRPC would report a bad pair only as a failure to bind.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
        return grpc.ssl_server_credentials(
            [(key.read_bytes(), cert.read_bytes())],
            root_certificates=client_ca.read_bytes() if client_ca else None,
            require_client_auth=client_ca is not None,
        )
    except OSError as error:
        raise InputError(f"cannot use {cert} and {key} for TLS: {error}") from error
