"""Fetches Monaco into the tools folder, from where QUAD serves it. Neither the checkout nor the wheel carries it."""

import base64
import gzip
import hashlib
import io
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
from http.client import HTTPException
from pathlib import Path

from django.conf import settings

from quad.core.errors import InvalidInput, QuadError, UpstreamFailed
from quad.core.health import Finding, Health, add_check
from quad.core.text import one_line
from quad.security.masking import mask

PACKAGE = "monaco-editor"
VERSION = "0.58.0"  # Its AMD build needs no bundler, but is deprecated: a newer release may lack it.
SHA512 = "Lj5hlfT4zdM5GSG9VxTHslWnwibGBvO6d9Mq/+9zmb1CkTZnib4+uAZUKl1zg+tMHRgY2OGax6hHKZNBtldR1g=="
ARCHIVE = f"{PACKAGE}-{VERSION}.tgz"
PUBLIC_REGISTRY = "https://registry.npmjs.org"
MAX_ARCHIVE_BYTES = 64 * 1024 * 1024
SILENT_SECONDS = 20
MAX_SECONDS = 300
REMEDY = f"Run quad install_editor. With no way to an npm registry, give it a copy: quad install_editor {ARCHIVE}"

_WANTED = re.compile(r"package/(?:min/(vs/.+)|(LICENSE|ThirdPartyNotices\.txt))")
_UNUSED = re.compile(r"/nls/lang/|/assets/(ts|css|html|json)\.worker")  # Translations, and language servers.
_PLAIN_PATH = re.compile(r"\w[\w.-]{0,99}(/\w[\w.-]{0,99}){0,5}", re.ASCII)


def folder() -> Path:
    return settings.HOME.tools_folder / f"monaco-{VERSION}"


def is_installed() -> bool:
    return find_file("vs/loader.js") is not None


def find_file(path: str) -> Path | None:
    """Every file is stored gzipped, as it is sent."""
    file = folder() / f"{path}.gz"
    return file if _PLAIN_PATH.fullmatch(path) and file.is_file() else None


def _fetch_with_npm(npm: str) -> bytes:
    """npm knows the user's registry, credentials, proxy and certificates."""
    options = ["--prefer-offline", "--ignore-scripts", "--no-update-notifier", "--loglevel=error"]
    patience = ["--fetch-retries=0", f"--fetch-timeout={SILENT_SECONDS * 1000}"]
    with tempfile.TemporaryDirectory() as scratch:
        command = [npm, "pack", f"{PACKAGE}@{VERSION}", *options, *patience]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, timeout=MAX_SECONDS, check=False)
        if done.returncode:
            raise OSError(one_line(done.stderr)[:300])
        return (Path(scratch) / ARCHIVE).read_bytes()


def _fetch_directly() -> bytes:
    registry = os.environ.get("NPM_CONFIG_REGISTRY") or os.environ.get("npm_config_registry")  # noqa: SIM112
    url = f"{(registry or PUBLIC_REGISTRY).rstrip('/')}/{PACKAGE}/-/{ARCHIVE}"
    with urllib.request.urlopen(url, timeout=SILENT_SECONDS) as response:
        return bytes(response.read(MAX_ARCHIVE_BYTES))


def _fetch() -> bytes:
    try:
        return _fetch_with_npm(npm) if (npm := shutil.which("npm")) else _fetch_directly()
    except (OSError, ValueError, HTTPException, subprocess.TimeoutExpired) as error:
        raise UpstreamFailed(f"Could not fetch the editor from npm: {mask(str(error)).rstrip('.')}. {REMEDY}") from None


def _unpack(archive: bytes, into: Path) -> None:
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r|gz") as members:
        for member in members:
            wanted = _WANTED.fullmatch(member.name)
            if wanted and not _UNUSED.search(member.name) and (content := members.extractfile(member)):
                file = into / f"{wanted[1] or wanted[2]}.gz"
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(gzip.compress(content.read(), compresslevel=6))


def install(copy: Path | None = None) -> None:
    """From the npm registry, or from a copy of its archive. The folder appears whole or not at all."""
    if is_installed():
        return
    try:
        archive = copy.read_bytes() if copy else _fetch()
        if base64.b64encode(hashlib.sha512(archive).digest()).decode() != SHA512:
            raise InvalidInput(
                f"{copy or 'What the registry sent'} is not {ARCHIVE} as published: its SHA-512 differs. "
                f"Nothing was installed. Get it afresh with npm pack {PACKAGE}@{VERSION}."
            )
        folder().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder().parent) as scratch:
            _unpack(archive, unpacked := Path(scratch) / "monaco")
            if not is_installed():
                shutil.rmtree(folder(), ignore_errors=True)
                unpacked.rename(folder())
    except OSError as error:
        if not is_installed():  # Or another process was quicker.
            raise QuadError(f"Could not install the editor: {error}. Put that right, then try again.") from None


def check_editor() -> Finding:
    if is_installed():
        return Finding(Health.OK, f"Monaco {VERSION}")
    return Finding(Health.WARNING, f"Monaco {VERSION} is not installed, so the editor does not open", REMEDY)


add_check("Editor", check_editor)
