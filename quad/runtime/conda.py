"""Installs programs from conda-forge, with no conda on the machine.

`python -m quad.runtime.conda` rewrites the lock files, which hold for Linux x86_64. Other platforms solve afresh.
"""

import json
import os
import platform
import shutil
import struct
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from quad.core.errors import QuadError
from quad.runtime.progress import step

CHANNEL = "conda-forge"
LOCKS = Path(__file__).parent / "locks"


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    packages: tuple[str, ...]
    seen_at: Path | None = None  # Where its programs will be mounted, if not where they are installed.

    @property
    def lock_file(self) -> Path:
        return LOCKS / f"{self.name}-linux-64.json"


POSTGRESQL = Tool("postgresql", "PostgreSQL with pgvector", ("postgresql=18", "pgvector"))
BUBBLEWRAP = Tool("bubblewrap", "bubblewrap", ("bubblewrap",))
SOCAT = Tool("socat", "socat", ("socat",))


def _ask(tool: Tool, **request: Any) -> list[dict[str, str]]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("conda_worker.py"))]
    question = json.dumps({"packages": tool.packages, **request}, default=str)
    done = subprocess.run(command, input=question, capture_output=True, text=True, check=False)
    if done.returncode:
        raise OSError(done.stderr.strip())
    return json.loads(done.stdout)


def write_lock(tool: Tool) -> None:
    tool.lock_file.write_text("[\n" + ",\n".join(map(json.dumps, _ask(tool))) + "\n]\n")


def _install(tool: Tool, prefix: Path) -> None:
    is_locked = (sys.platform, platform.machine()) == ("linux", "x86_64") and tool.lock_file.exists()
    _ask(tool, lock=json.loads(tool.lock_file.read_text()) if is_locked else [], prefix=prefix, seen_at=tool.seen_at)
    _revalidate_bytecode(prefix)


def _revalidate_bytecode(prefix: Path) -> None:
    """Gives Python's sources the times that their bytecode records, which packaging has moved by a second.

    A sandbox cannot write to the prefix, so every start of Python there would compile the standard library again.
    """
    for bytecode in prefix.glob("lib/python3*/**/__pycache__/*.pyc"):
        source = bytecode.parent.with_name(f"{bytecode.name.partition('.')[0]}.py")
        with suppress(OSError, struct.error), bytecode.open("rb") as file:
            is_hashed, modified, size = struct.unpack("<4xIII", file.read(16))  # PEP 552
            found = source.lstat()
            if not is_hashed and found.st_size == size and abs(found.st_mtime - modified) < 2:
                os.utime(source, (modified, modified), follow_symlinks=False)


def ensure_installed(tool: Tool, tools_folder: Path) -> Path:
    """Return the tool's prefix."""
    prefix = tools_folder / tool.name
    # The prefix is baked into the programs, so a folder that was moved is installed again.
    stamp, wanted = prefix / "installed", f"{prefix}\n{tool.lock_file.read_text() if tool.lock_file.exists() else ''}"
    if stamp.exists() and stamp.read_text() == wanted:
        return prefix
    umask = os.umask(0o022)  # Under root, another user runs these programs.
    try:
        tools_folder.mkdir(parents=True, exist_ok=True)
        with FileLock(tools_folder / f"{tool.name}.lock"):
            if not (stamp.exists() and stamp.read_text() == wanted):
                with step(f"Installing {tool.title}"):
                    shutil.rmtree(prefix, ignore_errors=True)
                    _install(tool, prefix)
                    stamp.write_text(wanted)
    except OSError as error:
        raise QuadError(
            f"Could not install {tool.title} from {CHANNEL}: {error}\nCheck the network and the disk, then try again."
        ) from error
    finally:
        os.umask(umask)
    return prefix


if __name__ == "__main__":
    for locked_tool in (POSTGRESQL, BUBBLEWRAP, SOCAT):
        write_lock(locked_tool)
