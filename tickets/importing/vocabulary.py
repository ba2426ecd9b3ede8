"""Other trackers' words for a column, and for a ticket's type, priority and status. They are in words.toml."""

import functools
import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from django.db.models import TextChoices

from tickets.models import Priority, Status, TicketType

CHOICES: dict[str, type[TextChoices]] = {"ticket_type": TicketType, "priority": Priority, "status": Status}
# What a person has said that unknown words mean: {field: {word: value}}.
Meanings = Mapping[str, Mapping[str, str]]

_LANGUAGES = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))


@functools.lru_cache(maxsize=4096)
def spelling(word: str) -> str:
    """One form for "To Do", "todo" and "📋 To-do", and for "Épica" and "epica"."""
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word).casefold())
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", unaccented)) or word


def words_for(subject: str) -> dict[str, list[str]]:
    """The spellings in every language, by what they mean. `subject` is "column", or one of `CHOICES`."""
    words: dict[str, list[str]] = defaultdict(list)
    for language in _LANGUAGES.values():
        for meaning, listed in language.get(subject, {}).items():
            words[meaning] += map(spelling, listed.split(", "))
    return dict(words)


_VALUES = {field: {word: value for value, words in words_for(field).items() for word in words} for field in CHOICES}


def meaning_of(field: str, word: str) -> str | None:
    return _VALUES[field].get(spelling(word[:100]))


def meaning_in_labels(field: str, labels: Iterable[str]) -> str | None:
    """Linear and Git hosts have no types: they have labels such as "Bug", "kind/feature" and "priority: high"."""
    meanings = (meaning_of(field, label.replace(":", "/").rpartition("/")[2]) for label in labels)
    return next(filter(None, meanings), None)
