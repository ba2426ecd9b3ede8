from quad.text import one_line


def as_code(text: str) -> str:
    """Names and messages come from the repository, so in Markdown they are quoted as code."""
    return "`" + one_line(text).replace("`", "'")[:300] + "`"
