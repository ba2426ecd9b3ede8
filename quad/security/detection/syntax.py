"""How a file writes its values, as far as its name tells."""

import enum
import functools
import re


class Syntax(enum.Enum):
    CODE = enum.auto()  # A literal has quotes.
    CONFIG = enum.auto()  # A literal needs none, and a space ends one that follows `=`, as in a shell.
    PROPERTIES = enum.auto()  # A literal runs to the end of its line.
    TRANSLATIONS = enum.auto()
    TEXT = enum.auto()  # Logs, prose and whatever else may quote any of the others.


_BY_PATH = [
    (
        Syntax.TRANSLATIONS,
        r"(?:.*/)?(?:(?:i18n|l10n|locales?|langs?|languages|translations?|intl)/.*|messages\w*\.properties|strings\.xml)"
        r"|.*\.(?:po|pot|xlf|xliff|arb|resx|strings)",
    ),
    (
        Syntax.CODE,
        r".*\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|go|java|kts?|scala|groovy|gradle|rb|erb|php|rs|c|h|cc|cpp|hpp|cs|fs|vb"
        r"|swift|m|dart|exs?|erl|lua|pl|pm|r|clj|hs|sql|tf|hcl|json|html?|s?css|ps1|proto|graphql|prisma)",
    ),
    (Syntax.PROPERTIES, r".*(?:\.(?:properties|ini|cnf|cfg|npmrc|pypirc|s3cfg|pg_service\.conf)|credentials)"),
    (
        Syntax.CONFIG,
        r".*\.(?:ya?ml|toml|conf|config|env|envrc|tfvars|sh|bash|zsh|bat|cmd|service|netrc|mk)"
        r"(?:\.(?:j2|tpl|tmpl|dist|example|sample|template))?|(?:.*/)?(?:\.env\b|dockerfile|containerfile|makefile)[^/]*",
    ),
]


@functools.lru_cache(maxsize=1024)
def syntax_of(path: str) -> Syntax:
    return next((syntax for syntax, pattern in _BY_PATH if re.fullmatch(pattern, path.lower())), Syntax.TEXT)
