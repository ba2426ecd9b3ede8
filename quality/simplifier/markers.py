"""The comments that set new code apart from the old, and that keep it from being analysed again."""

ORIGINAL = "QM-AGENT-ORIGINAL"
SIMPLIFIED = "QM-AGENT-SIMPLIFIED"


def explain_markers(has_original: bool) -> str:
    """For whoever is offered code that holds them."""
    original = f"The comment {ORIGINAL} heads the old code, which is kept, commented out, for comparison. "
    return (
        f"{original * has_original}The comment {SIMPLIFIED} marks the new code, so that QUAD does not simplify it "
        "again. These comments do not affect how the code runs, and you may delete them."
    )


def has_marker(text: str) -> bool:
    return ORIGINAL in text or SIMPLIFIED in text


def heading(comment: str, original: str | None) -> list[str]:
    """The lines that go above the new code."""
    # Whatever any language takes for the end of a line must start a new comment.
    old = [] if original is None else [f"{ORIGINAL}:", *original.splitlines()]
    # In C, a backslash at the end of a comment would take the next line in too, so the last line is always ours.
    return [f"{comment} {line}".rstrip() for line in (*old, SIMPLIFIED)]
