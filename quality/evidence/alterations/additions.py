"""Whether a new version of a test or helper keeps all that the old one did, and what it adds."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from quality.evidence.alterations.units import BLOCKS
from quality.evidence.syntax import Shape

_BODIES = (*BLOCKS, "statement_list")
_TABLES = ("list", "tuple", "set", "dictionary", "array", "object", "literal_value", "array_initializer")
_TABLES_IN_JAVA = ("element_value_array_initializer",)
_SIGNATURES = ("parameters", "formal_parameters", "decorated_definition")
_FUNCTIONS = ("function_definition", "lambda", "arrow_function", "function_expression", "func_literal", "class_body")
_FUNCTIONS_ELSEWHERE = ("closure_expression", "lambda_expression", "method_definition", "function_item")
_JUMP = re.compile(
    r"(?:return|raise|throw|break|continue|goto|defer|global|nonlocal)_(?:statement|expression)|yield\w*"
)
_ASSERTION = re.compile(r"(await )?(self \. |Assert\w* \. )?(assert|expect\b|require \.)")
SKIPS = re.compile(
    r"\b(?:pytest|mark|unittest|self|this|t|ctx|context|test|it|describe) \. (?:skip|Skip|xfail|importorskip|exit|todo)"
    r"|(?:^|@ )(?:skip|xfail|expectedFailure|Disabled|Ignore)|\b(?:SkipTest|assume[A-Z]\w*|assume|_exit)\b"
    r"|\b(?:sys|os|process) \. [eE]xit"
)
_PATCHES = re.compile(r"\b(?:patch|setattr|spyOn|stub|replace|method)\b")
_MOCKS_A_MODULE = re.compile(r"\b(?:jest|vi) \. (?:mock|doMock)\b|\bsys \. modules\b")
_CALLS = ("call", "call_expression", "method_invocation")
_ASSIGNMENTS = (
    "assignment",
    "augmented_assignment",
    "assignment_expression",
    "assignment_statement",
    "variable_declarator",
)


class Edit(IntEnum):
    """From the mildest up."""

    NONE = 0
    CHECKS_MORE = 1  # Adds assertions or cases.
    ADDS_SETUP = 2
    ALTERS = 3


def called_in(shapes: Sequence[Shape]) -> set[str]:
    calls = (part for shape in shapes for part in shape.walk() if part.type in _CALLS)
    return {word for call in calls for word in call.children[0].code.split()[-1:]}


def _own_parts(shape: Shape) -> Iterator[Shape]:
    """Without the insides of the functions that it defines."""
    yield shape
    if shape.type not in (*_FUNCTIONS, *_FUNCTIONS_ELSEWHERE):
        for child in shape.children:
            yield from _own_parts(child)


def _targets(statement: Shape) -> set[str]:
    """What it assigns to or defines, as a.b or a."""
    parts = list(_own_parts(statement))
    assigned = (part.children[0].code.replace(" . ", ".") for part in parts if part.type in _ASSIGNMENTS)
    defined = (
        part.find("identifier") for part in parts if part.type in ("function_definition", "function_declaration")
    )
    return {word for target in assigned for word in target.split()[: 1 + 9 * ("." not in target)]} | {
        name.text for name in defined if name
    }


@dataclass(frozen=True)
class Comparison:
    called: set[str]  # What the old code calls. Replacing any of it would leave its assertions checking a stand-in.

    def is_stand_in(self, statement: Shape) -> bool:
        names = {target.rpartition(".")[2] for target in _targets(statement) if "." in target}
        if _PATCHES.search(statement.code):
            strings = (part.text for part in statement.walk() if part.type.startswith("string"))
            names |= {text.rpartition(".")[2] for text in strings}
        return bool(names & self.called or _MOCKS_A_MODULE.search(statement.code))

    def edit(self, old: Shape, new: Shape) -> Edit:
        if old == new:
            return Edit.NONE
        if new.type == "decorated_definition" and old.type != new.type:
            old = Shape(new.type, "", (old,))
        if (old.type, old.text) != (new.type, new.text) or (
            old.type.endswith("statement") and _ASSERTION.match(old.code)
        ):
            return Edit.ALTERS
        if old.type in (*_BODIES, *_TABLES, *_TABLES_IN_JAVA, *_SIGNATURES):
            return self._among(old.children, new.children, old.type)
        if len(old.children) != len(new.children) or (
            old.type in _CALLS and re.search(r"\b(?:raises|warns|assert\w*)\b", old.children[0].code)
        ):
            return Edit.ALTERS
        return max(self.edit(*pair) for pair in zip(old.children, new.children, strict=True))

    def _among(self, old: Sequence[Shape], new: Sequence[Shape], parent: str) -> Edit:
        pending, worst, is_table = list(old), Edit.NONE, parent in (*_TABLES, *_TABLES_IN_JAVA)
        for number, item in enumerate(new):
            # An exact copy further on is the old one, and this is a new one much like it.
            is_later = bool(pending) and item != pending[0] and pending[0] in new[number + 1 :]
            if pending and not is_later and (edit := self.edit(pending[0], item)) < Edit.ALTERS:
                pending.pop(0)
            elif is_table:
                edit = Edit.ALTERS if _overrides(item, old) else Edit.CHECKS_MORE
            else:
                edit = self._added(item, pending)
            worst = max(worst, edit)
        return Edit.ALTERS if pending else worst

    def _added(self, statement: Shape, following: Sequence[Shape]) -> Edit:
        parts = list(_own_parts(statement))
        is_hoisted = (
            statement.type in ("function_declaration", "variable_declaration") and _targets(statement) & self.called
        )
        stops = (part for part in parts if _JUMP.fullmatch(part.type))
        # A trailing `if bad: raise` is an assertion, and a bare `raise` would satisfy a block that expects an error.
        is_check = not following and statement.type.startswith(("if_", "for_", "try_", "range_"))
        if (
            SKIPS.search(statement.code)
            or is_hoisted
            or any(not is_check or not part.type.startswith(("raise", "throw", "continue", "break")) for part in stops)
        ):
            return Edit.ALTERS
        if _ASSERTION.match(statement.code):
            return Edit.CHECKS_MORE
        if following and (
            self.is_stand_in(statement) or any(_is_read(name, following) for name in _targets(statement))
        ):
            return Edit.ALTERS
        return Edit.ADDS_SETUP if following else Edit.CHECKS_MORE


def _overrides(row: Shape, old: Sequence[Shape]) -> bool:
    """A repeated key replaces the old row."""
    return row.type == "pair" and any(other.children[:1] == row.children[:1] for other in old)


def _is_read(name: str, statements: Sequence[Shape]) -> bool:
    """Whether they use its value before they give it one."""
    mention = re.compile(rf"(?<!\. )(?<!\S){re.escape(name.replace('.', ' . '))}(?!\S)")
    first = next((statement for statement in statements if mention.search(statement.code)), None)
    return (
        first is not None
        and (name not in _targets(first) or len(mention.findall(first.code)) > 1)
        and bool(_ASSERTION.match(first.code) or name in called_in([first]))
    )
