"""Whatever QUAD writes in .ai/ is a change that a person reviews."""

from collections.abc import Sequence

from django.utils import timezone

from gitops.changes.services import Base, tree_of
from gitops.models import Change, Repository
from quad.core.errors import Conflict, InvalidInput
from quad.core.locks import exclusive
from quad.core.markdown import as_code
from quad.core.text import require_within_text_limit
from quad.models import Membership, Role
from quality.ai_folder.entries import Entry
from quality.ai_folder.layout import FOLDER, PROSE
from quality.evidence.services import start_validation
from quality.review.drafts import Draft
from quality.review.submission import submit_change

# An open change of each kind is known by its title, which its revisions keep.
ENTRIES_TITLE = "Add to the team's memory"
SCAFFOLD_TITLE = "Scaffold the .ai/ folder"
REFRESH_TITLE = "Refresh .ai/analysis.md"


def open_change(repository: Repository, title: str) -> Change | None:
    return repository.changes.filter(title=title, state=Change.State.PROPOSED, tickets=None).first()


def propose_entries(*, repository: Repository, actor: Membership, entries: Sequence[Entry]) -> Change:
    """Entries gather in one change until it is reviewed, because two that append to one file would conflict."""
    actor.require(Role.DEVELOPER)
    for entry in entries:
        _require_valid(entry)
    if not repository.head_commit:
        raise Conflict(f"{repository} has not been fetched yet. Wait for that, and try again.")
    with exclusive(f"memory {repository.job_subject}"):
        previous = open_change(repository, ENTRIES_TITLE)
        base = Base.of(previous) if previous else Base.head_of(repository)
        tree, added = tree_of(previous) if previous else base.tree(), []
        for entry in entries:
            if tree.links & {entry.path, FOLDER.rstrip("/")}:
                raise Conflict(f"{entry.path} is behind a link or in a submodule. Add the entry where it is kept.")
            if not entry.is_in(tree):
                tree = tree.with_files({entry.path: entry.added_to(tree, timezone.localdate())})
                added.append(f"- Adds {as_code(entry.heading)} to `{entry.path}`.")
        if not added:
            if previous and not all(entry.is_in(base.tree()) for entry in entries):
                return previous
            raise Conflict("The repository's memory already says that.", code="no_change")
        draft = Draft(tree, "\n".join([previous.explanation, *added] if previous else added))
        note = f"{actor} added to it." if previous else ""
        change = submit_change(base, draft, ENTRIES_TITLE, actor=actor, previous=previous, note=note, by_hand=True)
    start_validation(change, actor)
    return change


def _require_valid(entry: Entry) -> None:
    if entry.path not in PROSE:
        raise InvalidInput(f"An entry can go in one of {', '.join(PROSE)}, and not in {entry.path}.")
    if not (entry.heading.strip() and entry.text.strip()):
        raise InvalidInput("An entry needs a heading and some text.")
    require_within_text_limit(entry.heading + entry.text, "entry")
