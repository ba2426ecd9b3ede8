"""The comments that set new code apart from the old, and that keep it from being analysed again."""

ORIGINAL = "QM-AGENT-ORIGINAL"
SIMPLIFIED = "QM-AGENT-SIMPLIFIED"


def has_marker(text: str) -> bool:
    return ORIGINAL in text or SIMPLIFIED in text


def heading(comment: str, original: str | None) -> list[str]:
    """The lines that go above the new code."""
    # Whatever any language takes for the end of a line must start a new comment.
    old = [] if original is None else [f"{ORIGINAL}:", *original.splitlines()]
    # In C, a backslash at the end of a comment would take the next line in too, so the last line is always ours.
    return [f"{comment} {line}".rstrip() for line in (*old, SIMPLIFIED)]
