"""Hides secrets in text that is logged or leaves QUAD."""

import logging
import re

_PASSWORD_IN_URL = re.compile(r"(?<=://)([^\s/:@]*):[^\s/@]+(?=@)")


def mask(text: str) -> str:
    return _PASSWORD_IN_URL.sub(r"\1:[secret]", text)


class MaskingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record))
