"""Labels ignore letter case: a new one takes the spelling that the organization already uses."""

from collections import Counter
from collections.abc import Iterable, Sequence

from quad.core.errors import InvalidInput
from quad.core.text import one_line
from quad.models import Organization
from tickets.selectors.labels import label_counts, usual_spellings

MAX_LABEL_LENGTH = 50


def spelled(labels: Iterable[str], organization: Organization, own: Sequence[str] = ()) -> list[str]:
    """`own` are the ticket's present labels. They stay as they are, and one that only it has can be respelled."""
    labels = list(filter(None, map(one_line, labels)))
    if any(len(label) > MAX_LABEL_LENGTH for label in labels):
        raise InvalidInput(f"A label can have at most {MAX_LABEL_LENGTH} characters.", field="labels")
    usual = {} if set(labels) <= set(own) else usual_spellings(label_counts(organization) - Counter(own))
    return merged([], add=[label if label in own else usual.get(label.casefold(), label) for label in labels])


def merged(labels: Sequence[str], *, add: Iterable[str] = (), remove: Iterable[str] = ()) -> list[str]:
    gone = {label.casefold() for label in remove}
    result = [label for label in labels if label.casefold() not in gone]
    present = {label.casefold() for label in result}
    for label in add:
        if label.casefold() not in present:
            present.add(label.casefold())
            result.append(label)
    return result
