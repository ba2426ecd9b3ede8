"""A contract is a name and perhaps a version, in whatever words a team has for them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

from quality.ai_folder.layout import CONTRACTS
from quality.ai_folder.markdown import sections_of, text_of, without_comments

# As in "orders v2", "orders@2.1", "orders (version 2)", "/api/v2/orders", "orders ^2.1" or "orders 2.1".
_VERSION = re.compile(
    r"(?ix) (?: (?<![a-z0-9])(?:v|version:?\s*v?) | (?:@|==|>=|[~^])\s*v?"
    r"| (?<=[\s(])(?=\d+(?:\.[\dx]+)+\)?(?:\s|$)|\d+\)?$) )"
    r"(\d+(?:\.(?:\d+|x|\*))*(?:-?(?:alpha|beta|rc)\.?\d*|-\d\d-\d\d)?)(?![a-z0-9])"
)
_RETIRED = re.compile(r"(?i)[(\[*|:,—-]\s*(?:deprecated|removed|retired|obsolete)\b")
_ITEM = re.compile(r"\s*(?:[-*+]\s|\d+[.)]\s|\||#+\s)\s*(.+)")
_END_OF_NAME = re.compile(r"\||\s[—-]\s|:\s|,\s|\s\(|\s(?:from|to|for|by)\s")


class Side(StrEnum):
    CONSUMES = "consumes"
    PUBLISHES = "publishes"

    @property
    def other(self) -> "Side":
        return Side.PUBLISHES if self is Side.CONSUMES else Side.CONSUMES


_HEADINGS = {
    Side.PUBLISHES: re.compile(r"(?i)\b(?:expos|publish|provid|offer|produc(?:es|ed))"),
    Side.CONSUMES: re.compile(r"(?i)\b(?:consum(?:es?|ed|ing)\b|depend(?:s|encies)\b|uses\b|subscribe)"),
}


def words_of(text: str) -> str:
    """What is left to compare without versions, letter case, punctuation and the names of a route's parameters."""
    text = re.sub(r"\{[^{}]*}|<[^<>]*>|(?<=/):\w+", " * ", _VERSION.sub(" ", text))
    return " ".join(re.findall(r"[^\W_]+|(?<= )\*(?= )", text.casefold()))


def _parts(version: str) -> list[str]:
    return [part for part in version.lower().split(".") if part not in ("x", "*")]


@dataclass(frozen=True)
class Contract:
    side: Side
    text: str
    path: str
    line: int
    context: str = ""  # In contracts.md: the whole line, and the headings above it.

    @property
    def name(self) -> str:
        return words_of(self.text)

    @property
    def versions(self) -> list[str]:
        return list(dict.fromkeys(_VERSION.findall(self.text)))

    @property
    def is_retired(self) -> bool:
        return bool(_RETIRED.search(f"{self.text}\n{self.context}"))

    def agrees_with(self, other: "Contract") -> bool:
        """v2 agrees with 2.1, and a contract that names no version agrees with any."""
        pairs = [(_parts(one), _parts(another)) for one in self.versions for another in other.versions]
        return not pairs or any(all(a == b for a, b in zip(*pair, strict=False)) for pair in pairs)


def _named_in(item: str) -> str:
    """The words that the item begins with, and the version that it gives further on."""
    item = item.replace("**", "")
    quoted = re.match(r"`([^`]+)`", item)
    name = quoted[1] if quoted else _END_OF_NAME.split(item, maxsplit=1)[0].strip(" .")
    if _VERSION.search(name):
        return name
    cells = (cell.strip(" `") for cell in item.split("|")[1:])
    version = _VERSION.search(item.replace("`", " ")) or next(
        filter(None, (_VERSION.match(f"v{c}") for c in cells)), None
    )
    return f"{name} v{version[1]}" if version else name


def described_contracts(files: Mapping[str, bytes]) -> Iterator[Contract]:
    """The list items, table rows and subheadings below headings such as Exposes and Consumes in contracts.md."""
    above: dict[int, str] = {}
    for section in sections_of(without_comments(text_of(files, CONTRACTS))):
        above = {level: title for level, title in above.items() if level < section.level}
        titles = [*above.values(), section.title]
        above[section.level] = section.title
        sides = ([side for side, sign in _HEADINGS.items() if sign.search(title)] for title in titles)
        side = next((found[0] for found in sides if len(found) == 1), None)
        if side is None:
            continue
        lines = f"{section.heading}\n{section.body}".split("\n")
        for offset, line in enumerate(lines):
            is_a_tables_head = re.match(r"\s*\|[\s:|-]+$", lines[offset + 1] if offset + 1 < len(lines) else "")
            is_the_sides_heading = offset == 0 and _HEADINGS[side].search(section.title)
            item = None if is_a_tables_head or is_the_sides_heading else _ITEM.match(line)
            if item and words_of(text := _named_in(item[1])):
                yield Contract(side, text, CONTRACTS, section.line + offset, "\n".join([*titles, line]))
