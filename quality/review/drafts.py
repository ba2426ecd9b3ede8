"""A tree on its way to review."""

from dataclasses import dataclass, field, replace
from typing import Any

from gitops.changes.services import Description, tree_of
from gitops.git.trees import Tree
from gitops.models import Change
from quality.gates.trail import Trail


def _joined(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, list) and isinstance(later, list):
        return earlier + [claim for claim in later if claim not in earlier]
    return earlier | later if isinstance(earlier, dict) and isinstance(later, dict) else later or earlier or later


@dataclass(frozen=True)
class Draft:
    """A tree on its way to review, and what has been said about it."""

    tree: Tree
    explanation: str = ""
    validation_steps: tuple[str, ...] = ()
    commit_message: str = ""
    claims: dict[str, Any] = field(default_factory=dict)
    seen: frozenset[str] = frozenset()  # The files whose content went into it.
    is_recorded: bool = False
    trail: Trail = field(default_factory=Trail)
    built_on: frozenset[str] = frozenset()  # The trees of the changes that it includes.

    @classmethod
    def of(cls, change: Change) -> "Draft":
        draft = cls(tree_of(change), change.explanation, tuple(change.validation_steps), change.commit_message)
        draft = replace(draft, built_on=frozenset([change.tree]))
        if origin := getattr(change, "suggestion", None):
            seen, trail = frozenset(origin.derived_from), Trail(**origin.trail)
            return replace(draft, claims=origin.claims, seen=seen, is_recorded=origin.is_recorded, trail=trail)
        return draft

    def then(self, later: "Draft", heading: str = "") -> "Draft":
        """This draft, with a later one made on top of it."""
        addition = f"**{heading}** {later.explanation}".strip() if heading else later.explanation
        return Draft(
            tree=later.tree,
            explanation="\n\n".join(filter(None, (self.explanation, addition))),
            validation_steps=tuple(dict.fromkeys(self.validation_steps + later.validation_steps)),
            commit_message=self.commit_message or later.commit_message,
            claims=self.claims | {name: _joined(self.claims.get(name), new) for name, new in later.claims.items()},
            seen=self.seen | later.seen,
            is_recorded=self.is_recorded or later.is_recorded,
            trail=self.trail.then(later.trail),
            built_on=self.built_on | later.built_on,
        )

    def described(self, title: str) -> Description:
        return Description(title, self.explanation, self.validation_steps, self.commit_message)
