"""The small text file that git holds in place of an LFS file, and the contents that a mirror keeps for such files."""

import hashlib
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gitops.git.commands import PathRefused

MAX_POINTER_BYTES = 1024

_VERSION = rb"version https://(?:git-lfs|hawser)\.github\.com/spec/v1"
_POINTER = re.compile(_VERSION + rb"\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\s*")
_POINTER_LINE = re.compile(rb"^(?:%b|oid sha256:[0-9a-f]{64})" % _VERSION, re.MULTILINE)


class PointerRefused(PathRefused):
    code = "lfs_pointer"
    status = 400

    @classmethod
    def edited(cls, path: str) -> "PointerRefused":
        return cls(
            f"{path} is stored with Git LFS, and that text is its pointer, not its content. "
            "Leave the file alone, or replace all of it with the new content."
        )


class Pointer(NamedTuple):
    oid: str
    size: int

    @classmethod
    def parse(cls, blob: bytes) -> "Pointer | None":
        found = _POINTER.fullmatch(blob)
        return cls(found[1].decode(), int(found[2])) if found else None

    @classmethod
    def to(cls, content: bytes) -> "Pointer":
        return cls(hashlib.sha256(content).hexdigest(), len(content))

    def __bytes__(self) -> bytes:
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{self.oid}\nsize {self.size}\n".encode()


def has_pointer_lines(content: bytes) -> bool:
    return bool(_POINTER_LINE.search(content))


def save(pieces: Iterable[bytes], pointer: Pointer, file: Path) -> bool:
    """The file appears whole, and only if the pieces are the content that the pointer names."""
    file.parent.mkdir(parents=True, exist_ok=True)
    digest, size = hashlib.sha256(), 0
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        with Path(scratch, "content").open("wb") as partial:
            for piece in pieces:
                size += partial.write(piece)
                digest.update(piece)
                if size > pointer.size:
                    return False
        if (digest.hexdigest(), size) != pointer:
            return False
        Path(scratch, "content").replace(file)
    return True


def authored_folder(mirror_folder: Path) -> Path:
    """Contents written in QUAD, which the remote may not have yet. Each is named for its pointer's blob."""
    return mirror_folder / "lfs/authored"


def downloads_folder(mirror_folder: Path) -> Path:
    return mirror_folder / "lfs/downloads"
