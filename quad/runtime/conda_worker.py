"""Talks to conda-forge. It reads a request as JSON on standard input, and imports nothing of QUAD's.

It is a process of its own, because rattler's threads do not survive a fork: a worker forked from a process that had
used it would wait for ever.
"""

import asyncio
import json
import os
import sys
from typing import Any

import rattler

CHANNEL = "conda-forge"


def _from_lock(row: dict[str, str]) -> rattler.RepoDataRecord:
    base = rattler.Channel(CHANNEL).base_url.rstrip("/")
    build, sha256 = rattler.BuildString(row["build"]), bytes.fromhex(row["sha256"])
    package = rattler.PackageRecord(row["name"], row["version"], build, 0, row["subdir"], sha256=sha256)
    return rattler.RepoDataRecord(package, row["file"], f"{base}/{row['subdir']}/{row['file']}", base)


def _for_lock(record: rattler.RepoDataRecord) -> dict[str, str]:
    return {
        "name": record.name.normalized,
        "version": str(record.version),
        "build": str(record.build),
        "subdir": record.subdir,
        "file": record.file_name,
        "sha256": (record.sha256 or b"").hex(),
    }


async def answer(request: dict[str, Any]) -> list[dict[str, str]]:
    """Solves the `packages` unless a `lock` is given, and installs them if a `prefix` is."""
    records = [_from_lock(row) for row in request.get("lock", [])] or await rattler.solve(
        [CHANNEL], request["packages"], virtual_packages=rattler.VirtualPackage.detect()
    )
    if prefix := request.get("prefix"):
        await rattler.install(
            records,
            prefix,
            execute_link_scripts=False,  # They would run outside the sandbox.
            show_progress=False,
            alternative_target_prefix=request["seen_at"],
        )
    return sorted(map(_for_lock, records), key=lambda row: row["name"])


def main() -> int:
    try:
        print(json.dumps(asyncio.run(answer(json.load(sys.stdin)))), flush=True)
    except Exception as error:  # rattler's errors share no base class.
        print(error, file=sys.stderr, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    os._exit(main())  # rattler's threads can crash an interpreter that is shutting down.
