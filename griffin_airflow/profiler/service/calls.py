"""The two methods: reading a stream within the limits, and wording the reply."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import grpc

from griffin_airflow.profiler.records import LimitError
from griffin_airflow.profiler.service import wire, work
from griffin_airflow.profiler.service.options import ServerOptions
from griffin_airflow.profiler.service.workers import Failure, Outcome, Workers
from griffin_airflow.profiler.settings import Settings

log = logging.getLogger(__name__)
Context = grpc.aio.ServicerContext[Any, Any]


@dataclass
class Stream:
    first: Any = None
    last: Any = None
    texts: list[str] = field(default_factory=list)
    failure: Failure | None = None


class Profiler:
    def __init__(self, options: ServerOptions, settings: Settings, workers: Workers) -> None:
        self._options = options
        self._settings = settings
        self._workers = workers
        self._slots = asyncio.Semaphore(options.max_calls)

    async def profile(self, requests: AsyncIterator[Any], context: Context) -> None:
        as_json = self._options.payload == "json"
        async with self._admitted(context):
            stream = await self._read(requests, "json_data")
            outcome = Outcome(failure=stream.failure)
            if not stream.failure:
                build = work.schema_and_document if as_json else work.schema_and_page
                outcome = await self._workers.run(partial(build, stream.texts, self._settings))
            replies = self._profile_replies(stream, outcome)
            _log("ProfileDataStream", stream, replies[0].meta)
            try:
                async with asyncio.timeout(self._options.read_timeout):
                    for reply in replies:
                        await context.write(reply)
            except TimeoutError:
                context.set_code(grpc.StatusCode.DEADLINE_EXCEEDED)
                context.set_details("the client did not read the reply")

    def _profile_replies(self, stream: Stream, outcome: Outcome) -> list[Any]:
        as_json = self._options.payload == "json"
        request = stream.first if as_json else stream.last
        meta: dict[str, Any] = {"request_id": request.request_id if request else "none"}
        if outcome.failure:
            meta["error"] = _profile_error(outcome.failure, stream)
            if as_json or not outcome.results:
                return [wire.ProfileResponse(meta=meta)]
        schema, payload = (outcome.results[0], b"") if outcome.failure else outcome.results
        if len(schema) > wire.PIECE_BYTES - 2**16:
            # Unlike the profile, the meta cannot be sent in pieces.
            too_large = Failure("the inferred schema does not fit a message of 4 MiB")
            return self._profile_replies(stream, Outcome(failure=too_large))
        meta |= {
            "schema": schema.decode(),
            "service_version": self._options.service_version,
            "total_records": len(stream.texts),
            "schema_byte_size": len(schema),
            "profile_byte_size": len(payload),
        }
        pieces = list(wire.pieces(payload)) or [""]
        return [wire.ProfileResponse(meta=meta), *(wire.ProfileResponse(profile=p) for p in pieces)]

    async def inspect(self, requests: AsyncIterator[Any], context: Context) -> Any:
        async with self._admitted(context):
            stream = await self._read(requests, "samples_json")
            outcome = Outcome(failure=stream.failure)
            if not stream.failure:
                is_declared = stream.first and not stream.first.is_schema_inferred
                schema = stream.last.schema_json if is_declared else ""
                outcome = await self._workers.run(
                    partial(work.quality, stream.texts, schema, self._settings)
                )
        reply = _inspection_reply(outcome)
        _log("InspectQuality", stream, reply)
        return reply

    @asynccontextmanager
    async def _admitted(self, context: Context) -> AsyncIterator[None]:
        if self._slots.locked():
            message = f"busy with {self._options.max_calls} calls; try again shortly"
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, message)
        async with self._slots:
            yield

    async def _read(self, requests: AsyncIterator[Any], text_field: str) -> Stream:
        stream, size, limits = Stream(), 0, self._settings.limits
        try:
            # Agents set no deadline, so a stalled one would keep its slot for ever.
            async with asyncio.timeout(self._options.read_timeout):
                async for request in requests:
                    stream.first, stream.last = stream.first or request, request
                    stream.texts.append(getattr(request, text_field))
                    size += len(stream.texts[-1].encode())
                    if len(stream.texts) > limits.records:
                        raise LimitError(limits, "records")
                    if size > limits.bytes:
                        raise LimitError(limits, "bytes")
        except LimitError as error:
            stream.failure = Failure(str(error))
        except TimeoutError:
            seconds = self._options.read_timeout
            stream.failure = Failure(f"the stream was still open after {seconds:g} s")
        return stream


def _profile_error(failure: Failure, stream: Stream) -> dict[str, str]:
    kind = "PROFILE_EXCEPTION" if stream.texts or stream.failure else "NO_DATA"
    return {
        "message": failure.message,
        "type": "UNKNOWN_ENCODING" if failure.bad_encoding else kind,
    }


def _inspection_reply(outcome: Outcome) -> Any:
    if failure := outcome.failure:
        kind = "UNKNOWN_ENCODING" if failure.bad_encoding else "UNKNOWN"
        return wire.InspectionResponse(error={"message": failure.message, "type": kind})
    [quality] = outcome.results
    details = [
        {
            "name": attribute.name,
            "integrity": attribute.integrity,
            "specification": attribute.specification,
            "quality_index": attribute.quality,
        }
        for attribute in quality.attributes
    ]
    return wire.InspectionResponse(
        metric={
            "attribute_integrity": quality.integrity,
            "attribute_specification": quality.specification,
            "attribute_quality_index": quality.quality,
            "attribute_details": details,
        }
    )


def _log(method: str, stream: Stream, reply: Any) -> None:
    """Error texts may quote a record, and request ids may be database addresses: log neither."""
    result = reply.error.Type.Name(reply.error.type) if reply.HasField("error") else "OK"
    log.info("%s: %d records, %s", method, len(stream.texts), result)
