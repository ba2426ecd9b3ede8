"""The state folder, QUAD_HOME. Settings read it, so nothing here may need Django."""

import hashlib
import os
import secrets
import sys
from dataclasses import dataclass
from pathlib import Path

import environ

from quad.errors import QuadError

LONGEST_SOCKET_FOLDER = 85  # A socket's whole path must fit in 104 bytes on macOS.


def is_root() -> bool:
    return os.geteuid() == 0


def _default_folder() -> Path:
    # Under root PostgreSQL runs as another user, who cannot enter root's home.
    if is_root() and sys.platform == "linux":
        return Path("/var/lib/quad")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "quad"


@dataclass(frozen=True)
class Home:
    folder: Path

    @classmethod
    def load(cls) -> "Home":
        """Find the folder, and add the variables in its .env file to the environment."""
        home = cls(Path(os.environ.get("QUAD_HOME") or _default_folder()).expanduser().resolve())
        if os.access(home.folder / ".env", os.R_OK):
            environ.Env.read_env(home.folder / ".env")
        return home

    @property
    def key_file(self) -> Path:
        return Path(os.environ.get("QUAD_SECRET_KEY_FILE") or self.folder / "secret.key")

    @property
    def database_folder(self) -> Path:
        return self.folder / "database"

    @property
    def socket_folder(self) -> Path:
        inside = self.folder / "socket"
        if len(os.fsencode(inside)) <= LONGEST_SOCKET_FOLDER and "," not in str(inside):
            return inside
        return Path("/tmp") / f"quad-{hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16]}"

    @property
    def tools_folder(self) -> Path:
        return self.folder / "tools"

    @property
    def cache_folder(self) -> Path:
        return self.folder / "cache"

    @property
    def address_file(self) -> Path:
        """Where `quad up` last listened, for the links that other commands print."""
        return self.folder / "address"

    def read_key(self) -> str | None:
        if key := os.environ.get("QUAD_SECRET_KEY"):
            return key
        return self.key_file.read_text().strip() if os.access(self.key_file, os.R_OK) else None

    def prepare(self) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.cache_folder.mkdir(mode=0o700, exist_ok=True)
            if not self.read_key():
                self._create_key()
        except OSError as error:
            raise QuadError(
                f"Cannot write to {error.filename}: {error.strerror}. Set QUAD_HOME to a folder of your own."
            ) from error

    def _create_key(self) -> None:
        if (self.database_folder / "PG_VERSION").exists():
            raise QuadError(
                f"The key file {self.key_file} is missing, and the stored provider keys and tokens are encrypted with "
                "it. Put it back, or write a new random key there and enter those secrets again."
            )
        draft = self.key_file.with_name(f".{self.key_file.name}.{os.getpid()}")
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(48) + "\n")
        try:
            os.link(draft, self.key_file)  # Unlike a rename, this cannot replace a key made by a concurrent command.
        except FileExistsError:
            pass
        finally:
            draft.unlink()
