import subprocess
import sys
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from griffin_airflow.profiler.service import wire


def test_the_descriptors_match_the_proto_files(tmp_path):
    folder, compiled = Path(wire.__file__).with_name("proto"), tmp_path / "profiler.binpb"
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I", folder, "--include_imports"]
    subprocess.run(
        [*protoc, "-o", compiled, "profiler/service/v1alpha1/profiler.proto"], check=True
    )
    assert compiled.read_bytes() == wire.DESCRIPTORS


def test_field_numbers_are_agooras():
    meta = wire.ProfileResponse.FromString(
        b"\x0a\x0c\x0a\x01r\x1a\x01s\x22\x02\x10\x04\x30\x07"
    ).meta
    assert (meta.request_id, meta.schema, meta.total_records) == ("r", "s", 7)
    assert meta.error.type == meta.error.PROFILE_EXCEPTION


@settings(derandomize=True, deadline=None)
@given(st.text(), st.integers(4, 20))
def test_pieces_fit_and_join(text, size):
    pieces = list(wire.pieces(text.encode(), size))
    assert "".join(pieces) == text
    assert all(0 < len(piece.encode()) <= size for piece in pieces)
