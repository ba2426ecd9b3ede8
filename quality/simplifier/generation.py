"""Writes a chain as code."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

from quality.simplifier.chains import Branch
from quality.simplifier.expressions import SYMBOLS, TRUE, WORDS, Notation
from quality.simplifier.markers import heading

_CODE_AND_COMMENT = re.compile(r"""((?>"(?>\\.|[^"\\])*+"|'(?>\\.|[^'\\])*+'|`[^`]*+`|(?!\s*+//).)*+)(.*)""")
_COMPOUND = re.compile(r"\s*(?:\{|\}\Z|(?:if|for|while|switch|try|loop|match|synchronized)\b)")


@dataclass(frozen=True)
class Style:
    if_: str = "if ({}) {{"
    else_if: str = "}} else if ({}) {{"
    else_: str = "} else {"
    end: str = "}"
    has_semicolons: bool = True
    indentation: str = "    "
    notation: Notation = SYMBOLS
    comment: str = "//"
    nothing: str = ""

    def statement(self, output: str) -> str:
        # Only LF ends a line here: a string in the output may hold any other character.
        *lines, last = textwrap.dedent(output).strip().split("\n")
        found = _CODE_AND_COMMENT.match(last)
        code, comment = found.groups() if found else (last, "")
        is_ended = not code.strip() or code.endswith(";") or (code.endswith("}") and _COMPOUND.match(output))
        return "\n".join([*lines, code + ";" * (self.has_semicolons and not is_ended) + comment])


_UNBRACKETED = Style("if {} {{", "}} else if {} {{")
_SCRIPT = Style(indentation="  ", notation=Notation(equality_suffix="="))
_GENERIC = Style("if {} then", "else if {} then", "else", "end if", has_semicolons=False)
_STYLES = {
    "python py": Style("if {}:", "elif {}:", "else:", "", False, notation=WORDS, comment="#", nothing="pass"),
    "go golang": replace(_UNBRACKETED, has_semicolons=False, indentation="\t"),
    "rust rs": _UNBRACKETED,
    "c cpp c++ cxx java": Style(),
    "javascript js jsx typescript ts tsx": _SCRIPT,
}


def style_for(language: str) -> Style:
    return next((style for names, style in _STYLES.items() if language.strip().lower() in names.split()), _GENERIC)


def generate(chain: Sequence[Branch], default: str | None, *, language: str, original_code: str = "") -> str:
    style = style_for(language)
    if chain and chain[-1].condition == TRUE:
        chain, default = chain[:-1], chain[-1].output
    lines = heading(style.comment, original_code) if original_code.strip() else []

    def block(output: str) -> str:
        return style.indentation + style.statement(output).replace("\n", f"\n{style.indentation}")

    for place, branch in enumerate(chain):
        lines += [
            (style.else_if if place else style.if_).format(style.notation.write(branch.condition)),
            block(branch.output),
        ]
    if not chain:
        lines.append(style.statement(default) if default else style.nothing)
    else:
        lines += [style.else_, block(default), style.end] if default else [style.end]
    return "\n".join(filter(None, lines))
