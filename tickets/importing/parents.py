"""Links each row of a file to its parent's row, wherever in the file that is."""

import re
from collections import defaultdict

from quad.core.errors import InvalidInput
from tickets.importing.items import Item
from tickets.importing.tables import quoted


def _require_no_circle(items: list[Item]) -> None:
    sound: set[Item] = set()
    for item in items:
        path: set[Item] = set()
        step: Item | None = item
        while step and step not in sound:
            if step in path:
                name = quoted(step.key or step.fields["title"])
                raise InvalidInput(f"{step.place}: {name} is its own parent or ancestor. Clear one of the parents.")
            path.add(step)
            step = step.parent
        sound |= path


def link_levels(rows: list[tuple[Item, int]]) -> None:
    """In a tree, a row's parent is the nearest one above it that is less deep."""
    ancestors: list[tuple[Item, int]] = []
    for item, level in rows:
        while ancestors and ancestors[-1][1] >= level:
            ancestors.pop()
        if ancestors:
            parent = ancestors[-1][0]
            # One with a key is left to `link_parents`, since its row may be a repeat that is dropped.
            item.parent_name, item.parent = (parent.key, None) if parent.key else (parent.fields["title"], parent)
        elif level == 0:
            item.parent_name = item.parent_name or ""
        ancestors.append((item, level))


def link_parents(items: list[Item]) -> None:
    """A parent is named by its key, its id or its title. One that is not here may have been imported before."""
    by_name = {item.source_id.upper(): item for item in items if item.source_id}
    by_name |= {item.key.upper(): item for item in items if item.key}
    by_title = defaultdict(list)
    for item in items:
        by_title[item.fields["title"].upper()].append(item)
    for item in items:
        if item.parent or not (name := (item.parent_name or "").upper()):
            continue
        named = [by_name[name]] if name in by_name else by_title.get(name, [])
        if not named and (number := re.fullmatch(r"#(\d+)", name)):
            beside = (item.key.upper().rpartition("#")[0] + name, number[1])
            named = [by_name[key] for key in beside if key in by_name][:1]
        if len(named) > 1:
            raise InvalidInput(
                f"{item.place} has the parent {quoted(item.parent_name or '')}, which is the title of both "
                f"{named[0].place.lower()} and {named[1].place.lower()}. Add a Key column, and name parents by key."
            )
        item.parent = named[0] if named else None
    _require_no_circle(items)
