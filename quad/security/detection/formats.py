"""Finds secrets by their location: in a Kubernetes Secret, a password file or a command."""

import posixpath
import re
from collections.abc import Iterator

from quad.security.detection.names import HINT, Evidence, Name, read_name
from quad.security.detection.patterns import Span
from quad.security.detection.syntax import Syntax, syntax_of
from quad.security.detection.values import is_generic, is_key, is_reference, is_secret, looks_random

KIND = "password or key"

_WORD = r"""(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`\\-][^\s"'`\\]*))"""
_OPTIONS = r"(?:[^\n|;&]|\\\r?\n){0,300}?"
# The group that matched is the secret.
_ANYWHERE = [
    re.compile(pattern)
    for pattern in [
        rf"m(?:ysql|ariadb)\w*\b{_OPTIONS} -p{_WORD}",
        rf"sshpass +-p *{_WORD}",
        rf"mongo(?:sh|dump|restore|import|export)? (?:{_OPTIONS} )?-p +{_WORD}",
        rf" login (?:{_OPTIONS} )?-p +{_WORD}",
        rf"redis-cli(?: {_OPTIONS})? -a +{_WORD}",
        rf"sqlcmd(?: {_OPTIONS})? -P *{_WORD}",
        rf"ldap(?:search|add|modify|delete)(?: {_OPTIONS})? -w +{_WORD}",
        rf"htpasswd +-\w*b\w* +(?:\S+ +){{1,2}}{_WORD}",
        rf"curl(?: {_OPTIONS})? (?:-u *|--user[ =])[\"']?[^\s:]*:([^\s\"'`\\]+)",
        r"IDENTIFIED (?:WITH \w+ )?BY (?:PASSWORD )?'([^'\n]+)'",
        r"identified (?:with \w+ )?by (?:password )?'([^'\n]+)'",
        r"jdbc:oracle:\w+:\w+/([^\s@]+)@",
        r":(?<=\w:)([^\s:\"'`]{1,100})@(?:tcp|unix)\(",
        r":(?<=[\w*]:)(?:\d{4,5}|\*):[\w*-]+:[\w*.@-]+:(?![\d:]+\s)(\S+)(?=\r?\n|\Z)",  # A line of .pgpass.
        r"\$(?:apr1|2[abxy]|[156y]|argon2id?|argon2d)\$\$?([\w./$=,+]{22,})",  # A password's hash.
        r"\{S?SHA\}([A-Za-z0-9+/]{27,}=*)",
    ]
]
_BY_FILE = [
    (re.compile(name), re.compile(pattern, re.MULTILINE))
    for name, pattern in [
        (r"pgpass", r"^(?!#)(?:(?>[^:\\\n]|\\.)*+:){4}([^\r\n]+)"),
        (r"htpasswd|htdigest", r"^(?!#)[^\n]*:([^\r\n:]+)"),
        (r"netrc", r"\bpassword\s+(\S+)"),
        (r"^userlist\.txt$", r'^"[^"\n]*" +"([^\n]+)"'),
    ]
]
_KEEPS_SECRETS = re.compile(r"(?:^|[./_-])(?:secrets?|credentials?|vault)(?:[./_-]|$)")
_KEEPS_VARIABLES = re.compile(r"(?:^|/)\.env\b|\.(?:env|envrc|tfvars)$")
_ANY_VALUE = re.compile(r"""(?m)[:=][ \t]*+["']?([^\s"']{8,8192}+)["']?,?[ \t\r]*$""")
_ONLY_VALUE = re.compile(r"\s*+(\S[^\r\n]*)\s*")

_IS_SECRET_OBJECT = re.compile(r"""kind["']?: *["']?Secret\b""")
_DOCUMENT_BREAK = re.compile(r"(?m)^(?=---)")
_INLINE_DATA = re.compile(r"""\b(?:data|stringData)["']?: *\{(?!\{)([^{}]*)\}""")
_INLINE_VALUE = re.compile(r""": *(?:"((?>[^"\\\n]|\\.)++)"|'([^'\n]+)'|([^\s,"']+))""")
_OPENS_BLOCK = re.compile(
    r"""(?m)^(?P<margin>\+?[ \t-]*+)["']?(?P<name>[\w.-]++)["']?:[ \t]*+(?P<scalar>(?:!\w+ )?[|>][-+\d]*)?[ \t\r]*$"""
)
_LINE = re.compile(r"\n(?P<margin>\+?[ \t]*+)(?P<rest>[^\n]*)")
_ENTRY = re.compile(r"""(?:- +)?(?:(?P<key>["']?[\w./-]+["']?):(?: +|$))?""")
_SCALAR = re.compile(r""""(.*)"|'(.*)'|((?>\S|[ \t]++(?![#\r]|$))++)""")
_OPENS_SCALAR = re.compile(r"[|>][-+\d]*")


def _span(found: re.Match[str]) -> Span:
    return Span(*found.span(found.lastindex or 0), KIND)


def _literals(matches: Iterator[re.Match[str]]) -> Iterator[Span]:
    for found in matches:
        value = found[found.lastindex or 0]
        if not (is_reference(value) or is_generic(value)):
            yield _span(found)


def _block_values(text: str, opening: re.Match[str]) -> Iterator[tuple[str, re.Match[str]]]:
    """The values below a YAML key, each with its own key. A block scalar gives each of its lines."""
    depth, position = len(opening["margin"]), opening.end()
    scalar_depth = depth if opening["scalar"] else None
    while line := _LINE.match(text, position):
        position, indent, start = line.end(), len(line["margin"]), line.start("rest")
        if not line["rest"].strip():
            continue
        if indent < depth or (indent == depth and not line["rest"].startswith("- ")):
            return
        key = ""
        if scalar_depth is None or indent <= scalar_depth:
            scalar_depth, entry = None, _ENTRY.match(text, start, start + len(line["rest"].rstrip()))
            if entry is None or line["rest"].startswith("#"):
                continue
            key, start = entry["key"] or "", entry.end()
        if value := _SCALAR.match(text, start, position):
            if _OPENS_SCALAR.fullmatch(value[0]):
                scalar_depth = indent
            else:
                yield key, value


def _in_secret_objects(text: str) -> Iterator[Span]:
    start = 0
    for document in _DOCUMENT_BREAK.split(text):
        end = start + len(document)
        if _IS_SECRET_OBJECT.search(document):
            for opening in _OPENS_BLOCK.finditer(text, start, end):
                if opening["name"] in ("data", "stringData"):
                    yield from _literals(value for _, value in _block_values(text, opening))
            for data in _INLINE_DATA.finditer(text, start, end):
                yield from _literals(_INLINE_VALUE.finditer(text, *data.span(1)))
        start = end


def _in_blocks(text: str, syntax: Syntax) -> Iterator[Span]:
    covered = 0
    for opening in _OPENS_BLOCK.finditer(text):
        name = read_name(opening["name"]) if HINT.search(opening["name"].lower()) else None
        if name is None:
            continue
        wary = name._replace(evidence=min(name.evidence, Evidence.RANDOM))
        for key, value in _block_values(text, opening) if opening.start() >= covered or name != wary else ():
            span, covered = _span(value), value.end()
            is_its_value = key in ("", "value") and (syntax is Syntax.CONFIG or bool(opening["scalar"]))
            is_a_fact = key.lower().endswith(("name", "id", "image", "user", "key", "version"))
            if not is_a_fact and is_secret(text[span.start : span.end], name if is_its_value else wary, is_config=True):
                yield span


def _name_of_file(path: str) -> Name | None:
    folder, name = posixpath.split(path)
    stem = name.removesuffix(".txt")
    return read_name(stem) or (read_name("secrets") if posixpath.basename(folder).endswith("secrets") else None)


def _in_special_files(text: str, path: str, syntax: Syntax) -> Iterator[Span]:
    lowered = path.lower()
    for name, pattern in _BY_FILE:
        if name.search(posixpath.basename(lowered)) and syntax is not Syntax.CODE:
            yield from _literals(pattern.finditer(text))
            return
    if syntax is Syntax.TEXT and (only := _ONLY_VALUE.fullmatch(text)) and (named := _name_of_file(path)):
        yield from [_span(only)] if is_secret(only[1], named, is_config=True) else ()
    is_data = syntax in (Syntax.CONFIG, Syntax.PROPERTIES) or lowered.endswith(".json")
    if is_data and (_KEEPS_SECRETS.search(lowered) or _KEEPS_VARIABLES.search(lowered)):
        test = looks_random if _KEEPS_SECRETS.search(posixpath.basename(lowered)) else is_key
        yield from _literals(found for found in _ANY_VALUE.finditer(text) if test(found[1]) and "//" not in found[1])


def placed_secrets(text: str, path: str) -> Iterator[Span]:
    syntax = syntax_of(path)
    for pattern in _ANYWHERE:
        yield from _literals(pattern.finditer(text))
    if _IS_SECRET_OBJECT.search(text):
        yield from _in_secret_objects(text)
    if syntax in (Syntax.CONFIG, Syntax.TEXT) and "\n" in text:
        yield from _in_blocks(text, syntax)
    if path:
        yield from _in_special_files(text, path, syntax)
