"""Branch names. QUAD makes and accepts only plain ones, which need no quoting anywhere."""

import re
from collections.abc import Collection

from django.utils.text import slugify

from gitops.models import Repository
from quad.core.errors import InvalidInput

_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9._/-]{0,199}")
_REFUSED = re.compile(r"\.\.|//|/\.|[/.]$|\.lock(/|$)|^(HEAD$|refs/|heads/)|^[0-9a-f]{40}$")
_DANGLING = re.compile(r"(-(an?|and|at|by|for|in|is|of|on|or|the|to|when|with))+$")
MAX_TITLE_LENGTH = 40


def feature_branch(reference: str, title: str) -> str:
    """`feature/SHOP-42-short-title`, cut at a word."""
    words = slugify(re.sub(r"[\W_]+", " ", title))
    if len(words) > MAX_TITLE_LENGTH:
        words = _DANGLING.sub("", words[: MAX_TITLE_LENGTH + 1].rpartition("-")[0] or words[:MAX_TITLE_LENGTH])
    return "feature/" + ("-".join(filter(None, (reference, words))) or "change")


def unused(name: str, taken: Collection[str]) -> str:
    candidates = (name if number == 1 else f"{name}-{number}" for number in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


def require_pushable(repository: Repository, name: str) -> None:
    if not _PLAIN.fullmatch(name) or _REFUSED.search(name):
        raise InvalidInput(
            f"{name!r} cannot be a branch name. Start with a letter, and use letters, digits and . _ / - only, "
            "as in feature/free-shipping.",
            code="invalid_branch",
        )
    if name.lower() in (repository.branch.lower(), repository.remote_default_branch.lower()):
        raise InvalidInput(
            f"QUAD never pushes to {name} except by merging a pull request. Choose another branch.",
            code="default_branch",
        )


def is_commit_id(text: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", text) is not None
