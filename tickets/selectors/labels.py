"""An organization's labels. They ignore letter case, but those stored in several spellings keep them."""

from collections import Counter

from django.core.cache import caches
from django.db.models import CharField, Count, Func

from quad.models import Organization

# With more tickets than this, the counts may be a minute old.
MAX_COUNTED_AFRESH, COUNTS_KEPT_SECONDS = 10_000, 60


def label_counts(organization: Organization) -> Counter[str]:
    """How many tickets have each spelling."""
    cache, key = caches["local"], f"labels:{organization.pk}"
    counts: Counter[str] | None = cache.get(key)
    if counts is None:
        # The empty label, added to every ticket, counts the tickets themselves.
        each = Func("labels", template="unnest(array_append(%(expressions)s, ''))", output_field=CharField())
        rows = organization.tickets.order_by().annotate(label=each).values_list("label").annotate(Count("pk"))
        counts = Counter(dict(rows))
        if counts.pop("", 0) > MAX_COUNTED_AFRESH:
            cache.set(key, counts, COUNTS_KEPT_SECONDS)
    return counts


def usual_spellings(counts: Counter[str]) -> dict[str, str]:
    """By the label's folded form, the most used label first."""
    usual: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        usual.setdefault(label.casefold(), label)
    return usual


def spellings_of(label: str, counts: Counter[str]) -> list[str]:
    return sorted({label, *(known for known in counts if known.casefold() == label.casefold())})


def suggested_labels(counts: Counter[str], most: int = 200) -> list[str]:
    """The most used, in alphabetical order."""
    return sorted(list(usual_spellings(counts).values())[:most], key=str.casefold)
