"""Refusals. Their messages go back to the model, so each says what to do instead."""

import re
from collections.abc import Iterable


class EditRefused(Exception):
    """The reply cannot be applied exactly. `paths` names the files whose content the message quotes."""

    def __init__(self, message: str, paths: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.paths = tuple(paths)


class NoEditFound(EditRefused):
    """The reply is only prose."""


def cut_off(where: str) -> EditRefused:
    return EditRefused(f"The reply is cut off {where}. Send the whole answer again, shorter if need be.")


def excerpt(text: str, limit: int = 160) -> str:
    """Cut between words, because half a secret has no shape by which it could be masked later."""
    return text if len(text) <= limit else re.sub(r"\s*\S*\Z", "", text[: limit + 1]) + "…"
