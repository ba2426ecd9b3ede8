"""Installs programs from conda-forge, with no conda on the machine.

`python -m quad.runtime.conda` rewrites the lock files, which hold for Linux x86_64. Other platforms solve afresh.
"""

import asyncio
import fcntl
import json
import os
import platform
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from quad.errors import QuadError
from quad.runtime.progress import step

if TYPE_CHECKING:  # Every process imports this module, but few install anything, and rattler takes 13 MB.
    from rattler import RepoDataRecord

CHANNEL = "conda-forge"
LOCKS = Path(__file__).parent / "locks"


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    packages: tuple[str, ...]

    @property
    def lock_file(self) -> Path:
        return LOCKS / f"{self.name}-linux-64.json"


POSTGRESQL = Tool("postgresql", "PostgreSQL with pgvector", ("postgresql=18", "pgvector"))
BUBBLEWRAP = Tool("bubblewrap", "bubblewrap", ("bubblewrap",))


async def _solve(tool: Tool) -> list["RepoDataRecord"]:
    import rattler

    return await rattler.solve([CHANNEL], list(tool.packages), virtual_packages=rattler.VirtualPackage.detect())


def _read_lock(tool: Tool) -> list["RepoDataRecord"]:
    import rattler

    base = rattler.Channel(CHANNEL).base_url.rstrip("/")
    return [
        rattler.RepoDataRecord(
            rattler.PackageRecord(
                row["name"],
                row["version"],
                rattler.BuildString(row["build"]),
                0,
                row["subdir"],
                sha256=bytes.fromhex(row["sha256"]),
            ),
            row["file"],
            f"{base}/{row['subdir']}/{row['file']}",
            base,
        )
        for row in json.loads(tool.lock_file.read_text())
    ]


def write_lock(tool: Tool) -> None:
    rows = [
        {
            "name": record.name.normalized,
            "version": str(record.version),
            "build": str(record.build),
            "subdir": record.subdir,
            "file": record.file_name,
            "sha256": (record.sha256 or b"").hex(),
        }
        for record in sorted(asyncio.run(_solve(tool)), key=lambda record: record.name.normalized)
    ]
    tool.lock_file.write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")


async def _install(tool: Tool, prefix: Path) -> None:
    import rattler

    locked = (sys.platform, platform.machine()) == ("linux", "x86_64") and tool.lock_file.exists()
    await rattler.install(_read_lock(tool) if locked else await _solve(tool), prefix, show_progress=False)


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
        with (tools_folder / f"{tool.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (stamp.exists() and stamp.read_text() == wanted):
                with step(f"Installing {tool.title}"):
                    shutil.rmtree(prefix, ignore_errors=True)
                    asyncio.run(_install(tool, prefix))
                    stamp.write_text(wanted)
    except Exception as error:  # rattler's errors share no base class.
        raise QuadError(
            f"Could not install {tool.title} from {CHANNEL}: {error}\nCheck the network and the disk, then try again."
        ) from error
    finally:
        os.umask(umask)
    return prefix


if __name__ == "__main__":
    for locked_tool in (POSTGRESQL, BUBBLEWRAP):
        write_lock(locked_tool)
