"""Which of a repository's files a model may see. Patterns are written as in .gitignore."""

import functools

from django.core.exceptions import ValidationError
from pathspec import GitIgnoreSpec

DEFAULT_NEVER_SEND = """\
.env
.env.*
*.env
!.env.example
!.env.sample
!.env.template
*.pem
*.key
*.p12
*.pfx
*.jks
*.keystore
id_rsa
id_dsa
id_ecdsa
id_ed25519
.netrc
.pypirc
"""


@functools.lru_cache(maxsize=256)
def _compile(patterns: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns.lower().splitlines())


def matches(patterns: str, path: str) -> bool:
    """Letter case is ignored, because a rule that protects secrets should err towards matching."""
    return _compile(patterns).match_file(path.lower())


def validate_patterns(patterns: str) -> None:
    try:
        _compile(patterns)
    except ValueError as error:
        raise ValidationError(f"Write one pattern a line, as in .gitignore. {error}") from error


class PathRules:
    def __init__(self, never_send: str, local_only: str) -> None:
        self._never_send = never_send
        self._local_only = local_only

    def never_send(self, path: str) -> bool:
        return matches(self._never_send, path)

    def local_only(self, path: str) -> bool:
        return matches(self._local_only, path)

    def restricts(self, path: str) -> bool:
        return self.never_send(path) or self.local_only(path)
