"""Source code: tree-sitter for every language, and Python's own compiler for Python."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from gitops.edits import split_lines
from indexing.languages import Language, language_for, parse
from quality.validation.changed_files import ChangedText
from quality.validation.syntax.faults import Fault

# Macros, conditional compilation and dialects make these grammars reject much valid code.
_OFTEN_MISREAD = frozenset({"c", "cpp", "csharp", "kotlin", "sql"})
_SCRIPT_GAPS = (
    r"export type \*|\b(?:assert|with) *\{ *['\"]?(?:type|resolution)|import (?:defer|source) |\busing \w+ *[=:]"
    r"|\baccessor |[<,] *(?:in|out) \w|import\(|\bunique symbol|(?<!&)&(?![&=])|>`"
)
# Valid code that the other grammars, or this Python, are known not to read.
_GAPS = {
    "python": re.compile(
        r"^\s*type \w+.*=|\b(?:def|class) \w+\[|\b(?:[rR]?[fFtT]|[fFtT][rR])['\"]|^\s*except\*? [\w.]+,|^\s*lazy "
    ),
    "javascript": re.compile(_SCRIPT_GAPS),
    "typescript": re.compile(_SCRIPT_GAPS),
    "tsx": re.compile(_SCRIPT_GAPS),
    "java": re.compile(r"import module |\b(?:super|this)\(|\bcase .*(?:\.\w+\(|\b_\b|final )|@\w+ *\.\.\."),
    "go": re.compile(r"\bnew\(|^func \(.*\) \w+\["),
    "rust": re.compile(r"\b(?:unsafe extern|safe|raw|gen|macro|macro_rules|try|dyn|const|where)\b|[$~]|#!?\[|use<"),
    "php": re.compile(r"\|>|\(set\)|\(void\)|\bclone\(|\bconst \S+ \w+ *="),
}
_NOT_PLAIN_SOURCE = re.compile(r"@flow\b|^\s*(?:\{%|<%)", re.MULTILINE)
_NOT_C_CODE = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|^[ \t]*\#(?:\\\r?\n|[^\n])*|R"(\w*)\(.*?\)\1"|\"\"\".*?\"\"\"|@"(?:""|[^"])*"
    |"(?:\\.|[^"\\\n])*"|'(?:\\[^'\n]*|\\'|[^'\\\n])'""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_CONDITIONAL = re.compile(r"\s*#\s*(?:if|el)")
_MACRO = re.compile(r"\b(?:[A-Z]{2}[A-Z_\d]*|_[_A-Z]\w+)\b|#\s*(?:if|el|endif|define)|\\$", re.MULTILINE)
_CONFLICT_MARK = re.compile(r"(?:<{7}|>{7}) ")


def new_code_fault(file: ChangedText) -> Fault | None:
    language = language_for(file.path)
    if language is None or language.name == "markdown":
        return None
    return _new_python_fault(language, file) if language.name == "python" else _new_grammar_fault(language, file)


def _new_python_fault(language: Language, file: ChangedText) -> Fault | None:
    """The grammar accepts bad indentation, and the compiler refuses what is newer than this server's Python."""
    error = _compile_error(file.new or "")
    if error is None:
        return None
    fault = Fault(error.lineno or 1, f"Python cannot read this: {error.msg}.")
    before = _compile_error(file.old or "")
    if before and (before.msg.partition(" line ")[0], before.text) == (error.msg.partition(" line ")[0], error.text):
        return _new_grammar_fault(language, file)
    if isinstance(error, IndentationError):
        return fault if not before or fault.line in file.added else fault.doubted()
    by_grammar = _new_grammar_fault(language, file)
    if before:
        return by_grammar
    if _NOT_PLAIN_SOURCE.search(file.new or ""):
        return fault.doubted()
    if by_grammar is None and _GAPS["python"].search(_line(file.lines, fault.line)):
        return fault.doubted() if "string" in error.msg else None
    return fault


def _compile_error(text: str) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "<change>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        return error
    except (RecursionError, MemoryError, ValueError):  # Too deep for this process, which says nothing of the code.
        return None
    return None


def _new_grammar_fault(language: Language, file: ChangedText) -> Fault | None:
    faults = _grammar_faults(language, file.new or "")
    if not faults:
        return None
    old_lines, old_faults = split_lines(file.old or ""), _grammar_faults(language, file.old or "")
    known = Counter(_line(old_lines, fault.line).strip() for fault in old_faults)
    new_lines = Counter(_line(file.lines, fault.line).strip() for fault in faults) - known
    fresh = [fault for fault in faults if _line(file.lines, fault.line).strip() in new_lines]
    fault = min(fresh or faults, key=lambda fault: fault.line not in file.added)
    if marks := [n for n in sorted(file.added) if _CONFLICT_MARK.match(file.lines[n - 1])]:
        return Fault(marks[0], "This is a conflict marker.")
    if language.name in _OFTEN_MISREAD:
        if _breaks_brackets(file):
            return Fault(fault.line, "The brackets no longer balance.", is_certain=language.name != "sql")
        near_macro = _MACRO.search(_line(file.lines, fault.line - 1) + _line(file.lines, fault.line))
        is_explained = file.old is None if language.name == "sql" else near_macro
        is_telling = not (old_faults or is_explained)
        return fault.doubted() if is_telling else None
    if old_faults:  # The parser recovers differently after any edit, so an old error may only have moved.
        return fault.doubted() if len(faults) > len(old_faults) and fault.line in file.added else None
    gaps = _GAPS.get(language.name)
    in_gap = gaps and gaps.search(_line(file.lines, fault.line)) and not _breaks_brackets(file)
    return fault.doubted() if in_gap or _NOT_PLAIN_SOURCE.search(file.new or "") else fault


def _grammar_faults(language: Language, text: str) -> list[Fault]:
    # Several grammars want the last line to be ended.
    root = parse(language, f"{text}\n".encode()).root_node
    return [
        Fault(node.start_point[0] + 1, f"“{node.type}” is missing here." if node.is_missing else "This does not parse.")
        for node in _innermost_errors(root)
    ]


def _innermost_errors(root: Node) -> Iterator[Node]:
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        inner = [child for child in node.children if child.has_error]
        pending += reversed(inner)
        if not inner:
            yield node


def _breaks_brackets(file: ChangedText) -> bool:
    def balances(text: str | None) -> bool:
        counts = Counter(_NOT_C_CODE.sub("", text or ""))
        return all(counts[opening] == counts[closing] for opening, closing in ("()", "[]", "{}"))

    # Each branch of an #if may open the same block.
    adds_branches = any(_CONDITIONAL.match(file.lines[n - 1]) for n in file.added)
    return balances(file.old) and not balances(file.new) and not adds_branches


def _line(lines: list[str], number: int) -> str:
    return lines[number - 1] if 0 < number <= len(lines) else ""
