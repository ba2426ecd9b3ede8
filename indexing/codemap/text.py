"""Writes facts as text within a token budget. It has no line numbers, so that most commits leave it as it was."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from indexing.codemap.facts import Fact, Section
from indexing.languages.tokens import count_tokens

# A section that is short of space first gives up details, and only then entries.
DETAIL_LIMITS = (24, 8, 3, 0)


def by_heading(facts: Iterable[Fact]) -> dict[str, list[Fact]]:
    groups = defaultdict(list)
    for fact in facts:
        groups[fact.heading].append(fact)
    return dict(groups)


def _entry(fact: Fact, detail_limit: int) -> str:
    details = list(fact.details[:detail_limit])
    if details and len(fact.details) > detail_limit:
        details.append("…")
    uses = f"uses {' '.join(fact.uses)}" if fact.uses and detail_limit else ""
    inside = "; ".join(filter(None, (", ".join(details), uses)))
    return f"{fact.name} ({inside})" if inside else fact.name


def _write(section: Section, facts: Sequence[Fact], detail_limit: int, left_out: int) -> str:
    lines = [f"## {section}"]
    for heading, group in by_heading(facts).items():
        entries = [_entry(fact, detail_limit) for fact in group]
        lines += [f"{heading}: {'; '.join(entries)}"] if heading else entries
    return "\n".join([*lines, *([f"({left_out} more left out)"] if left_out else []), ""])


def _most_wanted_first(facts: Sequence[Fact]) -> list[int]:
    """Positions in `facts`. Within a rank, every file gets a few entries before any gets many."""
    seen: Counter[str] = Counter()
    keys = []
    for position, fact in enumerate(facts):
        keys.append((fact.rank, seen[fact.heading] // 5, fact.heading.count("/"), position))
        seen[fact.heading] += 1
    return [key[-1] for key in sorted(keys)]


def _fit(section: Section, facts: Sequence[Fact], allowance: int) -> str:
    if len(facts) <= allowance:
        for limit in DETAIL_LIMITS:
            if count_tokens(text := _write(section, facts, limit, 0)) <= allowance:
                return text
    wanted = _most_wanted_first(facts)

    def with_only(count: int) -> str:
        return _write(section, [facts[position] for position in sorted(wanted[:count])], 0, len(facts) - count)

    counts = range(min(len(facts), allowance))
    fitting = bisect.bisect_right(counts, allowance, key=lambda count: count_tokens(with_only(count)))
    return with_only(fitting - 1) if fitting else ""


def write_text(facts: Sequence[Fact], budget_tokens: int) -> str:
    """Sections get equal shares, and what a small one leaves goes to the larger ones."""
    present = {section: found for section in Section if (found := [fact for fact in facts if fact.section is section])}

    def size(section: Section) -> int:
        return sum(len(fact.heading) + len(_entry(fact, DETAIL_LIMITS[0])) for fact in present[section])

    written: dict[Section, str] = {}
    for section in sorted(present, key=size):
        written[section] = _fit(section, present[section], budget_tokens // (len(present) - len(written)))
        budget_tokens -= count_tokens(written[section])  # No token spans a line break and the next "##".
    return "".join(written[section] for section in present)
