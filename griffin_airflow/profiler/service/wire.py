"""The protocol's messages.

They come from a compiled descriptor set. Generated modules would claim the top-level name
`profiler` and tie the package to one protobuf release.
"""

from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

PACKAGE = "io.spoud.sdm.profiler.v1alpha1"
SERVICE = f"{PACKAGE}.Profiler"
# With its framing, a piece fits a client's default limit of 4 MiB.
PIECE_BYTES = 4_194_150
DESCRIPTORS = files(__package__).joinpath("proto/profiler.binpb").read_bytes()

_pool = descriptor_pool.Default()
for _file in descriptor_pb2.FileDescriptorSet.FromString(DESCRIPTORS).file:
    _pool.AddSerializedFile(_file.SerializeToString())


def _message(name: str) -> Any:
    return message_factory.GetMessageClass(_pool.FindMessageTypeByName(f"{PACKAGE}.{name}"))


ProfileRequest = _message("ProfileRequest")
ProfileResponse = _message("ProfileDataStreamResponse")
InspectionRequest = _message("InspectionRequest")
InspectionResponse = _message("InspectionDataStreamResponse")


def pieces(payload: bytes, size: int = PIECE_BYTES) -> Iterator[str]:
    """Cut UTF-8 text into pieces of at most `size` bytes, between characters."""
    start = 0
    while start < len(payload):
        # The only bytes that can fail to decode are a last, cut character's.
        piece = payload[start : start + size].decode(errors="ignore")
        start += len(piece.encode())
        yield piece
