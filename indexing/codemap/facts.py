"""One thing that the map knows, and where it was found."""

from dataclasses import dataclass
from enum import StrEnum

MAX_TEXT_LENGTH = 160


class Section(StrEnum):
    """In the order of the text, which starts with what changes least."""

    TOOLCHAIN = "Toolchain and patterns"
    ARCHITECTURE = "Architecture"
    KEY_FILES = "Key files"
    TABLES = "Tables"
    ENDPOINTS = "API endpoints"
    UI = "UI components"


def tidy(text: str) -> str:
    """One printable line of bounded length, whatever the file held."""
    words = " ".join(text.split())
    if not words.isprintable():
        words = "".join(character if character.isprintable() else "\ufffd" for character in words)
    return words if len(words) <= MAX_TEXT_LENGTH else words[: MAX_TEXT_LENGTH - 1] + "…"


@dataclass(frozen=True)
class Fact:
    section: Section
    name: str
    path: str
    line: int = 1
    details: tuple[str, ...] = ()
    group: str = ""  # What it is listed under, where that is not its file.
    rank: int = 0  # When space is short, higher ranks go first.
    sources: tuple[str, ...] = ()  # Other files that it reveals something of, such as the one with a route's prefix.
    uses: tuple[str, ...] = ()  # For a folder, the names of the folders that it imports most from.

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", tidy(self.name))
        object.__setattr__(self, "details", tuple(dict.fromkeys(filter(None, map(tidy, self.details)))))

    @property
    def heading(self) -> str:
        is_a_flat_list = self.section in (Section.ARCHITECTURE, Section.KEY_FILES)
        return tidy(self.group or ("" if is_a_flat_list else self.path))

    @property
    def target(self) -> str:
        """What a link to it opens: the folder that it names, or else its file."""
        return self.name.removesuffix("/") if self.name.endswith("/") and self.path.startswith(self.name) else self.path
