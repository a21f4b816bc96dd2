"""Reads and writes the tar.gz. No member is ever extracted, so none can choose where it lands."""

import gzip
import io
import os
import tarfile
import time
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import IO, cast

from orchestrator.core.text import shorten
from orchestrator.system.errors import BadInput
from orchestrator.system.files import MAX_FILE_BYTES

MANIFEST, SKILLS = "compounded-manifest.json", "skills.json"
MAX_UNPACKED_BYTES, MAX_INDEX_BYTES, MAX_MEMBERS = 200_000_000, 100_000_000, 100_000
_NEXT_STEP = "Import only what `compound skills export` or compounded wrote."


class _Bounded:
    """tarfile reads a long header by itself, before we could look at its size."""

    def __init__(self, stream: gzip.GzipFile, path: Path) -> None:
        self._stream, self._path = stream, path

    def read(self, size: int) -> bytes:
        if self._stream.tell() > MAX_UNPACKED_BYTES:
            raise _too_large(self._path)
        return self._stream.read(size)


def read_archive(path: Path) -> dict[str, bytes]:
    try:
        with gzip.open(path) as stream:
            bounded = _Bounded(stream, path)
            with tarfile.open(fileobj=cast(IO[bytes], bounded), mode="r|") as archive:
                files = dict(_files(archive, path))
            while bounded.read(1 << 20):  # The checksum is at the very end.
                continue
    except (
        gzip.BadGzipFile,
        tarfile.TarError,
        zlib.error,
        EOFError,
        ValueError,
        RecursionError,
    ) as error:
        raise BadInput(
            f"{path} is not a whole tar.gz: {error}.", "Export or copy it again."
        ) from error
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    if MANIFEST not in files:
        raise BadInput(f"{path} has no {MANIFEST}.", _NEXT_STEP)
    return files


def write_archive(path: Path, files: Mapping[str, bytes]) -> None:
    unpacked = sum(len(content) + 2048 for content in files.values())
    if (
        unpacked > MAX_UNPACKED_BYTES
        or len(files[SKILLS]) > MAX_INDEX_BYTES
        or len(files) > MAX_MEMBERS
    ):
        raise BadInput("The store is too large for an archive.", "Copy its folder instead.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.touch(mode=0o600)
        with tarfile.open(partial, "w:gz", compresslevel=6) as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size, member.mtime = len(content), int(time.time())
                archive.addfile(member, io.BytesIO(content))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _files(archive: tarfile.TarFile, path: Path) -> Iterator[tuple[str, bytes]]:
    total = 0
    for number, member in enumerate(archive, 1):
        name, total = PurePosixPath(member.name), total + member.size
        shown = shorten(ascii(member.name), 100)
        if name.is_absolute() or ".." in name.parts or not member.name.isprintable():
            raise BadInput(f"{path} holds {shown}, which would leave the store.", _NEXT_STEP)
        if not (member.isfile() or member.isdir()):
            raise BadInput(f"{path} holds {shown}, which is a link or a device.", _NEXT_STEP)
        limit = MAX_INDEX_BYTES if str(name) == SKILLS else MAX_FILE_BYTES
        if member.size > limit:
            raise BadInput(
                f"{path} holds {shown}, which is larger than {limit / 1e6:g} MB.", _NEXT_STEP
            )
        if total > MAX_UNPACKED_BYTES or number > MAX_MEMBERS:
            raise _too_large(path)
        if file := archive.extractfile(member):
            yield str(name), file.read()


def _too_large(path: Path) -> BadInput:
    return BadInput(
        f"{path} is too large: over {MAX_UNPACKED_BYTES / 1e6:g} MB unpacked, "
        f"or {MAX_MEMBERS:,} files.",
        _NEXT_STEP,
    )
