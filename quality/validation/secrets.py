"""Secrets that a change adds. A finding never quotes one."""

from bisect import bisect_right
from itertools import accumulate

from quad.security.masking import find_secrets
from quality.validation.changed_files import ChangedText
from quality.validation.findings import Finding, Kind


def find_added_secrets(file: ChangedText) -> list[Finding]:
    text, starts = file.new or "", [0, *accumulate(map(len, file.lines))]
    kinds = {
        bisect_right(starts, start): kind
        for start, end, kind in find_secrets(text)
        if text[start:end] not in (file.old or "")
    }
    advice = "Read it from the environment instead, and replace it if it is real."
    return [
        Finding(file.path, line, Kind.SECRET, f"This looks like a secret ({kind.replace('_', ' ')}). {advice}")
        for line, kind in kinds.items()
    ]
