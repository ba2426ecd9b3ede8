"""What a text can point to: tickets, people and attachments."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import urlencode

from django.urls import reverse

from quad.core.markdown import REFERENCE, References, Target
from quad.models import Organization, User
from tickets.models import Attachment

MAX_LINKED_KEYS = 500
# The ways to write a person after an @. An earlier one wins.
_NAMINGS: tuple[Callable[[User], str], ...] = (
    lambda user: user.email,
    lambda user: user.email.partition("@")[0],
    lambda user: "".join(user.name.split()),
    lambda user: user.name.partition(" ")[0],
)


def people_by_mention(people: Sequence[User]) -> dict[str, User]:
    """A name that two members share means neither."""
    found: dict[str, User] = {}
    taken = {"@"}
    for naming in _NAMINGS:
        names = {person: f"@{naming(person).lower()}" for person in people}
        uses = Counter(names.values())
        found |= {name: person for person, name in names.items() if uses[name] == 1 and name not in taken}
        taken |= set(uses)
    return found


def suggested_mentions(people: Sequence[User]) -> list[tuple[str, User]]:
    """For each person, the start of their address or, if that is shared, all of it."""
    known = people_by_mention(people)
    short = {person: "@" + person.email.partition("@")[0] for person in people}
    return [
        (name if known.get(name) == person and REFERENCE.fullmatch(name) else f"@{person.email}", person)
        for person, name in short.items()
    ]


def references_in(
    texts: Iterable[str],
    organization: Organization,
    people: Sequence[User] = (),
    attachments: Iterable[Attachment] = (),
) -> References:
    """An attachment is named by its address or by its name. Of two with one name, the later wins."""
    list_url = reverse("tickets:list", args=[organization.slug])
    keys = dict.fromkeys(word for text in texts for word in REFERENCE.findall(text) if not word.startswith("@"))
    tickets = organization.tickets.filter(key__in=list(keys)[:MAX_LINKED_KEYS]).values_list("key", "title")
    words = {key.lower(): Target(f"{list_url}/{key}", title) for key, title in tickets}
    for name, person in people_by_mention(people).items():
        words[name] = Target(f"{list_url}?{urlencode({'assignee': person.email})}", f"{person}'s tickets")
    files = {}
    for attachment in attachments:
        url = reverse("tickets:attachment", args=[organization.slug, attachment.pk])
        files[url] = files[attachment.name] = Target(url, attachment.name, attachment.is_image)
    return References(words, files)
