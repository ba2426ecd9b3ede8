"""The state folder, QUAD_HOME. Settings read it, so nothing here may need Django."""

import hashlib
import os
import secrets
import sys
from dataclasses import dataclass
from pathlib import Path

import environ

from quad.core.errors import QuadError

OWN_APPS = ("quad", "gitops", "tickets", "indexing", "quality", "agents")


MAX_SOCKET_FOLDER_LENGTH = 85  # A socket's whole path must fit in 104 bytes on macOS.


class KeyChanged(BaseException):
    """Everything has been stopped, and must start afresh to use the new key, or the data that was restored."""


def is_root() -> bool:
    return os.geteuid() == 0


def new_key() -> str:
    return secrets.token_urlsafe(48)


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
        if len(os.fsencode(inside)) <= MAX_SOCKET_FOLDER_LENGTH and "," not in str(inside):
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

    @property
    def keeps_the_key(self) -> bool:
        return not os.environ.get("QUAD_SECRET_KEY")

    def read_keys(self) -> list[str]:
        """The key in use, then those from before a rotation, which still open what they signed or encrypted."""
        if key := os.environ.get("QUAD_SECRET_KEY"):
            return [key, *os.environ.get("QUAD_EARLIER_SECRET_KEYS", "").split()]
        text = self.key_file.read_text() if os.access(self.key_file, os.R_OK) else ""
        return [line.strip() for line in text.splitlines() if line.strip()]

    def write_keys(self, keys: list[str]) -> None:
        try:
            self._draft_key_file(keys).replace(self.key_file)
        except OSError as error:
            raise QuadError(f"Cannot write {self.key_file}: {error.strerror}.") from error

    def prepare(self, *, key_may_be_lost: bool = False) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.cache_folder.mkdir(mode=0o700, exist_ok=True)
            if not self.read_keys():
                self._create_key(key_may_be_lost)
        except OSError as error:
            raise QuadError(
                f"Cannot write to {error.filename}: {error.strerror}. Set QUAD_HOME to a folder of your own."
            ) from error

    def _create_key(self, may_be_lost: bool) -> None:
        if self.key_file.exists() and not self.read_keys():
            raise QuadError(f"The key file {self.key_file} is empty, or this user may not read it. Put that right.")
        if (self.database_folder / "PG_VERSION").exists() and not (may_be_lost or self.read_keys()):
            raise QuadError(
                f"The key file {self.key_file} is missing, and the stored provider keys and tokens are encrypted with "
                "it. Put it back; a backup holds it as secret.key. If it is lost for good, run "
                "`quad rotate_key --lost`, then enter those secrets again."
            )
        draft = self._draft_key_file([new_key()])
        try:
            os.link(draft, self.key_file)  # Unlike a rename, this cannot replace a key made by a concurrent command.
        except FileExistsError:
            pass
        finally:
            draft.unlink()

    def _draft_key_file(self, keys: list[str]) -> Path:
        draft = self.key_file.with_name(f".{self.key_file.name}.{os.getpid()}")
        draft.touch(mode=0o600)
        with draft.open("w") as file:
            file.write("".join(f"{key}\n" for key in keys))
            file.flush()
            os.fsync(file.fileno())
        return draft
