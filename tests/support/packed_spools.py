"""The spools that are kept in the repository. To add one that `record --keep-spool` left:

    python3 tests/support/packed_spools.py SPOOL NAME
"""
import io
import re
import struct
import sys
import tarfile
from pathlib import Path
from typing import Iterator

PACKED = Path(__file__).resolve().parents[1] / "inject/spools"

# From recorder/spool/format.h.
FILE_BYTES, CHUNK_BYTES, CHUNK_HEAD_BYTES = 104, 256 * 1024, 4696
TEXT_OFFSETS = {1: 16, 5: 48}  # of SpoolText and SpoolModule, by type


def records(file: bytes) -> Iterator[tuple[int, int, int]]:
    """The type, start and end of each record of one process."""
    for chunk in range(CHUNK_BYTES, len(file), CHUNK_BYTES):
        at = chunk + CHUNK_HEAD_BYTES
        end = at + struct.unpack_from("<I", file, chunk)[0]
        while at < end:
            kind, size = struct.unpack_from("<HH", file, at)
            yield kind, at, at + size
            at += size


def without_paths(file: bytes) -> bytes:
    """Keeps of each path only what tells whose code it is."""
    edited = bytearray(file)
    for kind, start, end in records(file):
        start += TEXT_OFFSETS.get(kind, 0)
        if kind in TEXT_OFFSETS and file[start:start + 1] == b"/":
            kept = re.search(rb"(/(site|dist)-packages/.*|/bin/python.*|/[^/]*)$",
                             file[start:end].rstrip(b"\0"))
            assert kept
            edited[start:end] = (b"." + kept[0]).ljust(end - start, b"\0")[:end - start - 1] + b"\0"
    return bytes(edited)


def pack(spool: Path, name: str) -> None:
    with tarfile.open(PACKED / f"{name}.tar.xz", "w:xz") as archive:
        for path in sorted(spool.iterdir()):
            contents = without_paths(path.read_bytes())
            member = tarfile.TarInfo(path.name)
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))


def unpack(name: str) -> dict[str, bytes]:
    with tarfile.open(PACKED / f"{name}.tar.xz") as archive:
        return {member.name: file.read() for member in archive
                if (file := archive.extractfile(member))}


def names() -> list[str]:
    return sorted(path.name.split(".")[0] for path in PACKED.glob("*.tar.xz"))


def seed_fuzzer(corpus: Path) -> None:
    """Inputs for fuzz_spool.c: the first records of each spool."""
    for name in names():
        files = unpack(name)
        control, file = files.pop("control"), max(files.values(), key=len)
        body = b"".join(file[start:end] for _, start, end in records(file))
        (corpus / f"seed-{name}").write_bytes(control + file[:FILE_BYTES] + body[:24000])


if __name__ == "__main__":
    pack(Path(sys.argv[1]), sys.argv[2])
