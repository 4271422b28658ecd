"""The members of a tar or zip archive, or a single compressed file. Nothing is ever unpacked onto the disk."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, cast

from shiftwright.cluster.saved.mistakes import COPY_AGAIN
from shiftwright.model.finding import BadInput

MAX_MEMBER = 512 * 2**20  # also for one that is only skipped, such as a log
MAX_OBJECTS_MEMBER = 128 * 2**20
MAX_UNPACKED = 16 * 2**30
MAX_MEMBERS = 400_000
_MOST_PADDING = 4 * 2**20  # tar pads to 10 KB, unless told otherwise
CHUNK = 2**17  # for a larger read, the allocator maps new pages each time

ARCHIVE = re.compile(rb"\x1f\x8b|PK\x03\x04|\xfd7zXZ|BZh\d|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!|.{257}ustar", re.DOTALL)
_UNSUPPORTED = {b"\x28\xb5\x2f\xfd": "zstd", b"7z\xbc\xaf": "7-Zip", b"Rar!": "RAR"}
_UNPACK = "If you trust it, unpack it yourself and name the folder."
_DECOMPRESSORS: dict[bytes, Callable[[Path], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.GzipFile,
    b"\xfd7": lzma.LZMAFile,
    b"BZ": bz2.BZ2File,
}
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)

_Member = tuple[str, int, Callable[[], IO[bytes] | None] | None]
"""Name, size, and how to open it, unless it is a folder, a link or a device."""


def members_of(
    path: Path, is_wanted: Callable[[str], bool], excerpt: Callable[[str, IO[bytes]], bytes]
) -> Iterator[tuple[str, bytes]]:
    """The name of each file, and its content if it is wanted, or else an excerpt. A size is judged by the header."""
    unpacked = 0
    try:
        for number, (name, size, opener) in enumerate(_listed(path)):
            parts = re.split(r"[/\\]", name)
            if ".." in parts or name.startswith(("/", "\\")):
                why = f"the member {name[:200]!r} leads out of the archive"
                raise _refusal(path, why, "Do not unpack it. Ask its sender for an archive of the folder alone.")
            plain = "/".join(part for part in parts if part not in ("", "."))
            is_read = not name or is_wanted(plain)  # a single compressed file has no name
            if size > (most := MAX_OBJECTS_MEMBER if is_read else MAX_MEMBER):
                raise _refusal(path, f"the member {name[:200]!r} is larger than {most >> 20} MB", _UNPACK)
            if (unpacked := unpacked + size) > MAX_UNPACKED or number >= MAX_MEMBERS:
                raise _refusal(path, f"it holds more than {MAX_UNPACKED >> 30} GB or {MAX_MEMBERS:,} members", _UNPACK)
            if opener and not name.endswith("/") and (member := opener()):
                yield plain, _content(path, name, member) if is_read else excerpt(plain, member)
    except (*_DAMAGE, RuntimeError) as error:  # zipfile raises the last for encryption and unknown methods
        summary = f"{path} is an archive that is damaged or cut short: {error}"
        raise BadInput(str(path), summary, COPY_AGAIN) from None


def _listed(path: Path) -> Iterator[_Member]:
    with path.open("rb") as opened:
        mark = opened.read(4)
    if mark in _UNSUPPORTED:
        raise BadInput(str(path), f"{path} is compressed with {_UNSUPPORTED[mark]}", "Unpack it, and name the folder.")
    if mark == b"PK\x03\x04":
        with zipfile.ZipFile(path) as zipped:
            yield from ((one.filename, one.file_size, partial(zipped.open, one)) for one in zipped.infolist())
        return
    with _DECOMPRESSORS[mark[:2]](path) if mark[:2] in _DECOMPRESSORS else path.open("rb") as stream:
        is_tar = stream.read(262).endswith(b"ustar")
        stream.seek(0)
        if not is_tar:
            yield "", 0, lambda: cast(IO[bytes], stream)
            return
        with tarfile.open(fileobj=cast(IO[bytes], sips := _Sips(stream)), mode="r:") as tar:
            yield from ((one.name, one.size, partial(tar.extractfile, one) if one.isreg() else None) for one in tar)
        if sips.last != bytes(tarfile.BLOCKSIZE):  # tarfile takes any header that it cannot read for the end
            raise tarfile.TarError("its end mark is missing")
        # The checksum of a compressed stream is tested only at its end, which tarfile does not reach.
        if len(rest := stream.read(_MOST_PADDING + 1)) > _MOST_PADDING or b"ustar" in rest:
            fix = "If archives were joined, name one alone. If not, unpack it and name the folder."
            raise _refusal(path, "more follows its end mark", fix)


class _Sips:
    """tarfile reads an extended header in one piece, however large it claims to be."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream, self.last = stream, b""
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable

    def read(self, size: int) -> bytes:
        if not 0 <= size <= 2 * 2**20:
            raise tarfile.TarError("a header is too large")
        self.last = self._stream.read(size)
        return self.last


def _content(path: Path, name: str, member: IO[bytes]) -> bytes:
    content = bytearray()
    while chunk := member.read(CHUNK):
        content += chunk
        if len(content) > MAX_OBJECTS_MEMBER:
            raise _refusal(path, f"what it holds is larger than {MAX_OBJECTS_MEMBER >> 20} MB", _UNPACK)
        if len(content) > 2**20 and b"\0\0\0\0" in chunk and not name.endswith(".gz"):
            raise _refusal(path, f"{name[:200] or 'what it holds'} is not text", _UNPACK)
    return bytes(content)


def _refusal(path: Path, why: str, fix: str) -> BadInput:
    return BadInput(str(path), f"{path} is refused: {why}", fix)
