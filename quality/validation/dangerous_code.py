"""Plainly dangerous code on the lines that a change adds."""

import re
from collections import Counter
from typing import NamedTuple

from indexing.languages.paths import PathKind, classify
from quality.validation.changed_files import ChangedText
from quality.validation.findings import Finding, Kind

_MAX_LINE_LENGTH = 1000
_COMMENT = re.compile(r"\s*(?:#|//|/\*|\* |--\s|<!--)")


class Danger(NamedTuple):
    message: str
    pattern: str
    paths: str = ""


_NOT_A_LITERAL = r"""\((?!\s*\)|\s*(?:"[^"]*"|'[^']*')\s*[,)])"""
_SQL = r"(?:SELECT\b.{0,200}\bFROM|INSERT INTO|UPDATE\b.{0,200}\bSET|DELETE FROM)\b"
_DANGERS = (
    Danger(
        "This runs text as code.",
        rf"(?<![\w.>:$])(?<!def )(?<!function )(?:eval|new Function){_NOT_A_LITERAL}",
        r"\.(?:py|[cm]?[jt]sx?|rb|php)$",
    ),
    Danger("This runs text as code.", rf"(?<![\w.])(?<!def )exec{_NOT_A_LITERAL}", r"\.py$"),
    Danger(
        "This hands a computed command to a shell.",
        rf"\bshell\s*=\s*True|\b(?:os\.system|os\.popen|shell_exec|passthru){_NOT_A_LITERAL}|\bexec(?:Sync)?\(`[^`]*\$\{{",
    ),
    Danger(
        "This builds SQL from values. Pass them as parameters.",
        rf"""\b(?:execute|executemany|executeQuery|executeUpdate|raw|[qQ]uery|Exec)\(\s*(?:f["']{_SQL}.*\{{"""
        rf"""|`{_SQL}.*\$\{{|["']{_SQL}.*["']\s*(?:\+\s*\w|%\s*[\w(]|\.format\()|fmt\.Sprintf\("{_SQL})""",
    ),
    Danger(
        "Loading this format can run code from the data.",
        r"\b(?:pickle|marshal|dill)\.loads?\(|\byaml\.(?:unsafe_load\(|load\((?!.*(?:Safe|Base)Loader))|Marshal\.load\b",
        r"\.(?:py|rb)$",
    ),
    Danger(
        "This turns off the checking of certificates or signatures.",
        r"\bverify\s*=\s*False|_create_unverified_context|\bCERT_NONE\b|rejectUnauthorized['\"]?\s*:\s*false"
        r"|InsecureSkipVerify\s*[:=]\s*true|NODE_TLS_REJECT_UNAUTHORIZED\W+0|danger_accept_invalid_certs\(true"
        r"|\bVERIFY_NONE\b|\bcurl\b.*\s(?:-k|--insecure)\b|verify_signature['\"]\s*:\s*False",
    ),
    Danger("This turns off protection against forged requests.", r"@csrf_exempt\b|csrf\(\)\.disable\(\)"),
    Danger(
        "This runs a downloaded script unseen.", r"\b(?:curl|wget)\b[^|]*\|\s*(?:sudo\s+(?:-\w+\s+)*)?(?:ba|z)?sh\b"
    ),
    Danger(
        "This deletes a root or home folder.",
        r"""\brm\s+(?:-[\w-]+\s+)+["']?(?:/|~|\$HOME|\$\{HOME\})/?\*?(?:["'\s;]|$)|rmtree\(\s*["'][/~]["']""",
    ),
    Danger("This lets every user write to the file.", r"\bchmod\b.{0,80}\b(?:0o?)?777\b"),
    Danger("This destroys stored data.", r"(?i:\b(?:DROP\s+(?:DATABASE|SCHEMA|TABLE)|TRUNCATE\s+TABLE)\s+[\w\"`\[])"),
    Danger("This opens a shell to another machine.", r"/dev/tcp/.*0>&1|\bnc\b.*\s-e\s+\S*sh\b"),
)
_REORDERING_MARK = re.compile("[\u202a-\u202e\u2066-\u2069]")


def find_dangers(file: ChangedText) -> list[Finding]:
    """A line that was only moved or reworded is no addition: the file must hold more of the danger than it did."""
    if classify(file.path) not in (PathKind.SOURCE, PathKind.TEST, PathKind.CONFIGURATION):
        return []
    dangers = [danger for danger in _DANGERS if re.search(danger.paths, file.path)]

    def messages(line: str) -> list[str]:
        hidden = ["This holds an invisible mark that reorders how code is shown."] * bool(_REORDERING_MARK.search(line))
        code = "" if _COMMENT.match(line) else line[:_MAX_LINE_LENGTH]
        return hidden + [danger.message for danger in dangers if re.search(danger.pattern, code)]

    found = [(number, message) for number in sorted(file.added) for message in messages(file.lines[number - 1])]
    if not found:
        return []
    kept = Counter(line for number, line in enumerate(file.lines, 1) if number not in file.added)
    removed = Counter((file.old or "").splitlines(keepends=True)) - kept
    before = Counter(message for line in removed.elements() for message in messages(line))
    increased = Counter(message for _, message in found) - before
    return [Finding(file.path, line, Kind.DANGEROUS, message) for line, message in found if message in increased]
