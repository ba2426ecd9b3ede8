"""Finds the values that are given to names such as `password`, in code, configuration, commands and prose."""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, replace

from quad.security.detection.names import HINT, Evidence, Name, read_name
from quad.security.detection.patterns import Span
from quad.security.detection.syntax import Syntax
from quad.security.detection.values import is_key, is_secret, looks_random

KIND = "password or key"
MAX_LOOK_BEHIND = 200
MAX_EXPRESSION_LENGTH = 600

_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)  # str.lower may move positions.
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_NAME_ENDS = re.compile(r"(?>\w|[.-](?=[A-Za-z_])){0,80}+")
_COLOUR = r"(?>\x1b\[[\d;]*m)*+"
_CLOSING = rf"(?:\\?[\"'`]|\*\*)?(?:\[\d*\]|\])?{_COLOUR}"
_TYPE = r"(?:[?!]?:[ \t]*[&'\w.\[\]<>|? ]{1,40}?(?= =)|[ \t]+(?:string|\[\]byte|As String)(?= =))?"
_OPERATOR = re.compile(
    rf"{_CLOSING}{_TYPE}[ \t]*+(?P<operator>=>|[:?|!=]{{0,2}}=|:(?!:)|<-|\|\||\?\?|\?:)(?:\*\*(?= ))?[ \t]*+{_COLOUR}"
)
_QUOTED = re.compile(
    r"""(?:[bruf]{1,2}|[@$NLE])?(?:(?P<triple>\"\"\"|''')(?P<long>(?s:.){0,8192}?)(?P=triple)"""
    r"""|"(?P<double>(?>[^"\\\n]|\\.){0,8192}+)"|'(?P<single>(?>[^'\\\n]|\\.|''){0,8192}+)'|`(?P<back>[^`\n]{0,8192}+)`"""
    r"""|\\"(?P<escaped>[^"\n]{0,8192}?)\\"|&quot;(?P<entity>[^\n]{0,200}?)&quot;)"""
)
_EXPRESSION_PIECE = re.compile(rf"{_QUOTED.pattern}|(?P<mark>[()\[\]{{}},;\n])|\\\r?\n")
_QUOTE = re.compile("[\"'`]")
_ANCHOR = re.compile(r"(?:&[\w-]+|!!\w+) +")
_LINE_BREAK = re.compile(r"\r?\n[ \t]++")
_JOINED = re.compile(r"\s*+(?:[+.\\]\s*+)?")
_WRAPPER = re.compile(r"(?:\[\]byte|(?:new )?(?:Secret(?:Str)?|String(?:::from)?|Some|Buffer\.from))?\(\s*+|\\\s++")
_CALL_OR_MEMBER = re.compile(r"[\w$@]+(?:(?:\??\.|->|::)[A-Za-z_]+\d?)+(?:\W.*)?|[A-Za-z_]+\d*[(\[].*")
_DEFAULT = re.compile(r"\$\{[\w.-]+:[-=]?([^{}\s?]+)\}")
_SCHEME = re.compile(r"(?i:bearer|basic|token|bot|apikey|key|digest|splunk) +")
_CONNECTION_FIELD = re.compile(r"(?i)\b(?:host|server|user|user id|uid|username|dbname|database|data source|port)=")

_TO_SPACE = re.compile(r"(?>[^\s\\\x1b]{1,512}+|\\(?![nr\"\s])){1,16}+")
_TO_LINE_END = re.compile(r"(?>\S++|[ \t]++(?![#\r\n]|\\\s|$))++")
_TO_SEMICOLON = re.compile(r"\{[^}\n]{1,200}\}|[^;\"\r\n<]{1,200}(?=;)|[^\s;\"'<]{1,200}")
_TO_AMPERSAND = re.compile(r"[^\s&\"'<>\\]{1,2000}")
_STARTS_LINE = re.compile(r"[\s\d|+>#-]*(?:E +)?(?://\S*:)?")

_ARGUMENT = re.compile(
    r"\\?[\"'][ \t]*+(?:,\s*+(?:default(?:_value)?[ \t]*[=:][ \t]*)?|\)[ \t]*(?:\|\||\?[?:]|or|\{) *)"
)
_ELEMENT = re.compile(r"(?:[\"']|[ \t][^<>\n]{0,100})?>\s*+(?:<!\[CDATA\[)?([^<>\n]{1,8192}?)(?:\]\]>)?\s*+</")
_PAIRED_VALUE = re.compile(
    r"""\\?["']?(?:</\w+>\s*+<[\w-]*[Vv]alue>|,?\s[\s+-]*+\\?["']?(?:Parameter)?[Vv]alue\\?["']?[ \t]*[:=][ \t]*"""
    r"""|,\\?["'][Vv]alue\\?["']:|[ \t]*\{[^{}]{0,300}?\bdefault[ \t]*=[ \t]*)"""
)
_PAIRED_NAME = re.compile(r"""(?i)(?:(?:name|key)\\?["']?[ \t]*[:=>]|variable)[ \t]*\\?["']?$""")
_VALUE_ABOVE = re.compile(r"- value: +(?=.*\n.*\Z)")
_DIRECTIVE = re.compile(r"(?:^|\s)(?:ENV|ARG|setenv|setx?(?: -\w+)?|#define|login \S+|config set)[ \t]+$")
_SPACE = re.compile(r"""[ \t]++(?:(?P<verb>(?:for \S+ )?(?:is|was|to)(?: now)?:?) ++)?""")


@dataclass(frozen=True)
class _Mention:
    """A name that suggests a secret, where it stands in a text."""

    text: str
    syntax: Syntax
    name: Name
    before: str  # On its line.
    end: int

    def needing(self, evidence: Evidence) -> "_Mention":
        return replace(self, name=self.name._replace(evidence=min(evidence, self.name.evidence)))

    @property
    def is_config(self) -> bool:
        return self.syntax in (Syntax.CONFIG, Syntax.PROPERTIES)

    @property
    def open_quote(self) -> str:
        return next((quote for quote in "\"'`" if self.before.count(quote) % 2), "")

    def judge(self, start: int, end: int) -> Iterator[Span]:
        if found := _DEFAULT.fullmatch(self.text, start, end):
            start, end = found.span(1)
        elif found := _SCHEME.match(self.text, start, end):
            start = found.end()
        if is_secret(self.text[start:end], self.name, is_config=self.is_config):
            yield Span(start, end, KIND)

    def quoted(self, literal: re.Match[str]) -> Iterator[Span]:
        """Line by line, so that masking keeps the line numbers."""
        start, end = literal.span(literal.lastgroup or 0)
        if literal["long"] is None:
            yield from self.judge(start, end)
            return
        for line in re.compile(r"\S(?:.*\S)?").finditer(self.text, start, end):
            yield from (self.needing(Evidence.RANDOM) if literal["long"].count("\n") > 2 else self).judge(*line.span())

    def literals(self, position: int) -> Iterator[Span]:
        """A literal, with those that are joined to it."""
        is_hidden = False
        while literal := _QUOTED.match(self.text, position):
            spans = list((self.needing(Evidence.RANDOM) if is_hidden else self).quoted(literal))
            yield from spans
            if not spans:
                return
            is_hidden, position = True, _skip(_JOINED, self.text, literal.end())

    def expression(self, position: int) -> Iterator[Span]:
        """Most of an expression's literals are keys and options, so only one that looks random is taken."""
        if not _QUOTE.search(self.text, position, position + MAX_EXPRESSION_LENGTH):
            return
        depth, wary = 0, self.needing(Evidence.RANDOM)
        for piece in _EXPRESSION_PIECE.finditer(self.text, position, position + MAX_EXPRESSION_LENGTH):
            if not (mark := piece["mark"]):
                if piece.lastgroup and not self.text.startswith(":", piece.end()):
                    yield from wary.quoted(piece)
                continue
            depth += (mark in "([{") - (mark in ")]}")
            if depth < 0 or (depth == 0 and mark in ",;\n"):
                return

    def unquoted(self, position: int, operator: str) -> Iterator[Span]:
        text, before, quote = self.text, self.before, self.open_quote
        is_tight = operator == "=" and position == self.end + 1
        starts_line = _STARTS_LINE.fullmatch(before) is not None
        rest = text[position : position + MAX_LOOK_BEHIND].partition("\n")[0]
        is_field = is_tight and bool(_CONNECTION_FIELD.search(before) or _CONNECTION_FIELD.search(rest))
        if is_tight and before.endswith(("?", "&", "&amp;")):
            extent, is_literal = _TO_AMPERSAND, True
        elif operator == "=" and (
            re.search(r"=[^;]*; ?$", before) or (is_field and re.match(r"[^;]*; ?[\w ]+=", rest))
        ):
            extent, is_literal = _TO_SEMICOLON, bool(quote) or self.syntax is not Syntax.CODE
        elif self.is_config and starts_line and (self.syntax is Syntax.PROPERTIES or not is_tight):
            extent, is_literal = _TO_LINE_END, True
        else:
            extent = _TO_SPACE
            is_command = is_tight and (self.name.text.isupper() or self.name.text.startswith("-") or is_field)
            if self.syntax is Syntax.CODE:
                is_literal = is_command and bool(quote)
            elif self.is_config:
                is_literal = is_tight or bool(re.search(r"[{,] *$|^ *(?:export|set) $", before))
            else:
                is_alone = starts_line and " " not in rest.strip() and (is_tight or operator == ":")
                is_literal = (is_command or is_alone) and not re.match(r"\S*[,)](?:\s|$)|[a-z]+_", rest)
        if not (found := extent.match(text, position)):
            return
        value = found[0]
        if extent is _TO_SPACE:
            value = _without_closers(value.partition(quote)[0] if quote else value)
        if (
            self.is_config
            and re.match(r"[|>][-+\d]*$|[&*!][\w!-]+(?: |$)|[\[{].*[\]}]$|\[$", value)
            and operator == ":"
        ):
            return  # YAML's own syntax.
        if not (self.is_config and is_literal) and _CALL_OR_MEMBER.fullmatch(value):
            return
        if is_literal or self._is_no_code(value):
            yield from self.judge(position, position + len(value))

    def _is_no_code(self, value: str) -> bool:
        if not looks_random(value):
            return self.syntax is not Syntax.CODE and re.fullmatch(r"[A-Za-z]{4,}\d|\d{6,}", value) is not None
        if self.syntax is not Syntax.CODE or self.open_quote or re.search(r"#|//|^\s*(?:\*|--)", self.before):
            return True
        is_env_line = self.name.text.isupper() and self.text[self.end : self.end + 2] != " ="
        return value[0] not in "([{/" and not value.startswith("0x") and (is_key(value) or is_env_line)

    def value(self, position: int, operator: str) -> Iterator[Span]:
        text = self.text
        if self.open_quote and text.startswith(self.open_quote, position) and text[self.end] != self.open_quote:
            return  # A string ends here, as in "password=" + password.
        if operator == ":":
            position = _skip(_ANCHOR, text, position)
        elif self.syntax is not Syntax.PROPERTIES and _QUOTED.match(text, below := _skip(_LINE_BREAK, text, position)):
            position = below
        if _QUOTED.match(text, inner := _skip(_WRAPPER, text, position)):
            yield from self.literals(inner)
        elif operator in ("=", ":", ":=", "?=", "=>"):
            yield from self.unquoted(_skip(_SCHEME, text, position), operator)
        if operator not in ("==", "!=", "===", "!=="):
            yield from self.expression(position)

    def spans(self) -> Iterator[Span]:
        text, before, end = self.text, self.before, self.end
        if before.endswith("${") and (found := _DEFAULT.match(text, end - len(self.name.text) - 2)):
            yield from replace(self, syntax=Syntax.CONFIG).judge(*found.span(1))
        elif (_PAIRED_NAME.search(before[-30:]) and (found := _PAIRED_VALUE.match(text, end))) or (
            before.lstrip() == "name: " and (found := _VALUE_ABOVE.search(text, max(end - 1000, 0), end))
        ):
            yield from self._paired(found.end())
        elif re.search(r"<(?:\w+:)?$|<\w+ (?:name|key)=[\"']$", before[-40:]) and (found := _ELEMENT.match(text, end)):
            yield from self.judge(*found.span(1))
        elif found := _OPERATOR.match(text, end):
            is_a_branch = before.endswith(('? "', "? '", "? ", 'case "', "case '", "case "))
            is_a_key = text[end] in "\"'`" and before.endswith(text[end])
            mention = replace(self, before=before[:-1]) if is_a_key else self
            yield from (mention.needing(Evidence.RANDOM) if is_a_branch else mention).value(
                found.end(), found["operator"]
            )
        elif text.startswith("(", end):
            is_setter = self.name.text.rpartition(".")[2].startswith(("set", "with", "Set", "With"))
            yield from (self if is_setter else self.needing(Evidence.RANDOM)).literals(end + 1)
            yield from self.expression(end) if self.name.evidence >= Evidence.RANDOM else ()
        elif before.endswith(('"', "'")) and (found := _ARGUMENT.match(text, end)):
            is_lookup = self.name.text.startswith("--") or re.search(
                r"(?i)(?:env|environ\.\w+|define|fetch|property|put|config)\w*\(\s*[\"']$", before
            )
            yield from (self if is_lookup else self.needing(Evidence.RANDOM)).literals(found.end())
        elif found := _SPACE.match(text, end):
            yield from self._after_a_space(found)

    def _paired(self, position: int) -> Iterator[Span]:
        """The name is itself a value, as in `name: DB_PASSWORD` beside `value: ...`."""
        if element := _ELEMENT.match(self.text, position - 1):
            yield from self.judge(*element.span(1))
        else:
            syntax = Syntax.CONFIG if self.syntax is Syntax.TEXT else self.syntax
            yield from replace(self, before="", syntax=syntax).value(position, ":")

    def _after_a_space(self, space: re.Match[str]) -> Iterator[Span]:
        """Options, directives and sentences. Most words that follow a name are none of these."""
        text, position = self.text, space.end()
        is_option = self.name.text.startswith("-") and self.name.text.rpartition("-")[2] != ""
        is_directive = bool(_DIRECTIVE.search(self.before)) or (self.is_config and not self.before.strip())
        mention = self if (is_option or is_directive) and not space["verb"] else self.needing(Evidence.RANDOM)
        if _QUOTED.match(text, position):
            is_statement = self.name.text == "PASSWORD" or not self.before.strip()
            if self.open_quote != text[position]:
                yield from (self if is_statement else mention).literals(position)
        elif (found := _TO_SPACE.match(text, position)) and not found[0].startswith(("-", "=", "(", "[", "<")):
            value = _without_closers(found[0].partition(self.open_quote or " ")[0]).rstrip(".")
            if mention is self:
                is_prose = is_option and value.isalpha() and not self.is_config and value.isupper()
                yield from () if is_prose else self.judge(position, position + len(value))
            elif _CALL_OR_MEMBER.fullmatch(value) or not self._is_no_code(value):
                return
            elif self.name.evidence is Evidence.ANY_LITERAL or space["verb"] or is_key(value):
                yield from (self if space["verb"] else mention).judge(position, position + len(value))


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _without_closers(value: str) -> str:
    """Without the punctuation of what surrounds it."""
    value = value.rstrip(",;")
    while value and (opener := {")": "(", "]": "[", "}": "{", ">": "<"}.get(value[-1])) and opener not in value:
        value = value[:-1].rstrip(",;")
    return value


def assigned_secrets(text: str, syntax: Syntax) -> Iterator[Span]:
    lowered, position = text.lower() if text.isascii() else text.translate(_LOWER_CASE), 0
    while hint := HINT.search(lowered, position):
        line = text[max(hint.start() - MAX_LOOK_BEHIND, 0) : hint.start()].rpartition("\n")[2]
        before = line.rstrip(_NAME_CHARACTERS)
        start = hint.start() - len(line) + len(before)
        end = _skip(_NAME_ENDS, text, hint.start())
        position = end
        if before.endswith("\\") and text[start] in "nrt":  # A line break in an escaped string.
            start, before = start + 1, ""
        elif text.startswith("PASS", start) and end == start + 4 and not text.startswith("=", end):  # A test's result.
            continue
        elif text[start] == "-" and not before and text[start + 1].isupper():  # A diff's removed line.
            start += 1
        if name := read_name(text[start:end]):
            mention = _Mention(text, syntax, name, before, end)
            for span in (mention.needing(Evidence.RANDOM) if syntax is Syntax.TRANSLATIONS else mention).spans():
                position = max(position, span.end) if "\n" not in text[end : span.start] else position
                yield span
