"""Simplifies the chains of one file."""

import re
import textwrap
import warnings
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tree_sitter import Node

from gitops.edits import decode_text, split_lines
from indexing.languages import Language, language_for, parse
from quality.simplifier.chains import Branch, reduction_percent, size_of
from quality.simplifier.errors import Refused
from quality.simplifier.expressions import literals_of
from quality.simplifier.findings import dead_branches, describe_saving
from quality.simplifier.markers import has_marker, heading
from quality.simplifier.source.dialects import COMMENTS, DIALECTS
from quality.simplifier.source.hazards import hazards
from quality.simplifier.source.literals import ConditionReader, volatile_names
from quality.simplifier.source.nodes import descendants, text_of
from quality.simplifier.source.reader import Chain, find_chains, output_of
from quality.simplifier.source.results import Finding, Kind, Rewrite, SimplifiedSource
from quality.simplifier.source.shortening import shorten
from quality.simplifier.source.writer import (
    ChainWriter,
    Edit,
    Kept,
    RewriteSkipped,
    changed_part,
    edited,
    indentation_at,
)
from quality.simplifier.tables import Space

MAX_BYTES = 2_000_000
_ALREADY_ANALYZED = (
    "Already analyzed: a QM-AGENT marker is here, so the analysis was skipped. "
    "QUAD leaves that comment above code that it has simplified. Delete it to simplify the code again."
)


def is_supported(path: str) -> bool:
    language = language_for(path)
    return language is not None and language.name in DIALECTS


def simplify_source(
    path: str, content: bytes, *, keep_original: bool = True, lines: tuple[int, int] | None = None
) -> SimplifiedSource:
    """Rewrites each chain that touches `lines` (the first and the last, from 1), or each in the file.

    With `keep_original`, the old code stays above the new as a comment. Raises Refused for a file that is binary, huge
    or in a language that `is_supported` denies.
    """
    language = language_for(path)
    if language is None or not is_supported(path):
        raise Refused(f"{path} is not Python, Go, Rust, C, C++, Java, JavaScript or TypeScript, going by its name.")
    if len(content) > MAX_BYTES:
        raise Refused(f"{path} is over {MAX_BYTES // 1_000_000} MB, which is too large to simplify.")
    if (decoded := decode_text(content)) is None:
        raise Refused(f"{path} is not a text file.")
    old_lines = split_lines(decoded.text)
    file = _File(language, "".join(re.sub(r"\r\n?\Z", "\n", line) for line in old_lines))
    file.simplify(lines or (1, len(old_lines)))
    rewrites = file.rewrites(keep_original)
    text = _spliced(old_lines, rewrites)
    if rewrites and _faults(language, text) > _faults(language, decoded.text):
        raise Refused(f"{path} was left as it is, because its simplified form would not parse.")
    findings = tuple(sorted(file.findings, key=lambda finding: finding.line))
    return SimplifiedSource(decoded.encode(text) if rewrites else content, findings, rewrites)


def _spliced(lines: Sequence[str], rewrites: Sequence[Rewrite]) -> str:
    result = list(lines)
    for rewrite in reversed(rewrites):
        first, last = lines[rewrite.line - 1], lines[rewrite.end_line - 1]
        ending = _ending(first) or _ending(lines[0]) or "\n"
        result[rewrite.line - 1 : rewrite.end_line] = [rewrite.code.replace("\n", ending) + _ending(last)]
    return "".join(result)


def _ending(line: str) -> str:
    return next((ending for ending in ("\r\n", "\n", "\r") if line.endswith(ending)), "")


def _faults(language: Language, text: str) -> int:
    faults = int(parse(language, f"{text}\n".encode()).root_node.has_error)
    if language.name == "python":  # The grammar accepts much that the compiler does not.
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(text, "<simplified>", "exec", dont_inherit=True)
        except (SyntaxError, RecursionError, MemoryError, ValueError):
            faults += 1
    return faults


class _File:
    def __init__(self, language: Language, text: str) -> None:
        self.dialect = DIALECTS[language.name]
        self.source = f"{text}\n".encode()
        self.root = parse(language, self.source).root_node
        self.line_starts = [0, *(found.end() for found in re.finditer(b"\n", self.source))]
        self.volatile = volatile_names(text, self.dialect)
        comments = (node for node in descendants(self.root) if node.type in COMMENTS) if has_marker(text) else ()
        self.markers = [node for node in comments if has_marker(text_of(node))]
        self.findings: list[Finding] = []
        self.edits: dict[Edit, float] = {}  # Each with its reduction. None lies within another.

    def _lines(self, start: int, end: int) -> tuple[int, int]:
        return bisect_right(self.line_starts, start), bisect_right(self.line_starts, end - 1)

    def _report(self, kind: Kind, start: int, end: int, message: str) -> None:
        self.findings.append(Finding(kind, *self._lines(start, end), message))

    def simplify(self, lines: tuple[int, int]) -> None:
        def is_chosen(start: int, end: int) -> bool:
            first, last = self._lines(start, end)
            return first <= lines[1] and lines[0] <= last

        if marker := next((node for node in self.markers if is_chosen(node.start_byte, node.end_byte)), None):
            self._report("already_analyzed", marker.start_byte, marker.end_byte, _ALREADY_ANALYZED)
            return
        chains = [chain for chain in find_chains(self.root, self.dialect) if is_chosen(chain.start, chain.end)]
        for chain in reversed(chains):  # An inner chain comes before the one that holds it.
            if any(self._is_just_above(marker, chain) for marker in self.markers):
                self._report("already_analyzed", chain.start, chain.end, _ALREADY_ANALYZED)
            else:
                self._analyse(chain)
        if self.root.has_error:
            for node in descendants(self.root):
                if node.has_error and is_chosen(node.start_byte, node.end_byte) and not _holds_an_error(node):
                    self._report(
                        "skipped", node.start_byte, node.start_byte + 1, "Code that does not parse was skipped."
                    )
                    break

    def _is_just_above(self, marker: Node, chain: Chain) -> bool:
        return marker.end_byte <= chain.start and not self.source[marker.end_byte : chain.start].strip()

    def _analyse(self, chain: Chain) -> None:
        reader = ConditionReader(self.dialect, self.volatile)
        arms = chain.arms
        try:
            old = [Branch(reader.read(arm), output_of(arm), place) for place, arm in enumerate(arms) if arm.condition]
            space = Space((literal for branch in old for literal in literals_of(branch.condition)), reader.domains)
        except Refused as refusal:
            if len(chain.statements) == 1:
                self._report("skipped", chain.start, chain.end, f"Skipped. {refusal}")
            else:
                for part in chain.split():
                    self._analyse(part)
            return
        for dead in dead_branches(space, [space.table(branch.condition) for branch in old]):
            arm = arms[dead.index]
            self._report("dead_code", arm.start, arm.end, f"This branch never runs: {dead.explanation}.")
        default = output_of(chain.default) if chain.default else None
        # Guard clauses are written one by one on purpose, so only the arms of one statement are joined.
        new = shorten(
            space, old, default, lambda one, other: arms[one.position].statement == arms[other.position].statement
        )
        if size_of(new) < size_of(old):
            self._rewrite(chain, old, new)

    def _rewrite(self, chain: Chain, old: list[Branch], new: list[Branch]) -> None:
        kept = [Kept(chain.arms[branch.position], None if branch in old else branch.condition) for branch in new]
        if chain.default and not (kept and kept[-1].is_unconditional):
            kept.append(Kept(chain.default, None))
        chain, kept = changed_part(chain, kept)
        message = describe_saving(size_of(old), size_of(new))
        try:
            code = ChainWriter(self.source, self.dialect, chain, list(self.edits)).write(kept)
            if reason := next(hazards(self.dialect, chain, kept, code, list(self.edits)), None):
                raise RewriteSkipped(reason)
        except RewriteSkipped as held:
            message += f" It was left, because {held}."
        else:
            self.edits = {
                edit: saved for edit, saved in self.edits.items() if not chain.start <= edit.start < chain.end
            }
            self.edits[Edit(chain.start, chain.end, code)] = reduction_percent(size_of(old), size_of(new))
        self._report("simplification", chain.start, chain.end, message)

    def rewrites(self, keep_original: bool) -> tuple[Rewrite, ...]:
        found = []
        for edits in self._edits_by_lines():
            first, last = self._lines(edits[0].start, edits[-1].end)
            marked = [self._marked(edit, keep_original) for edit in edits]
            code = edited(self.source, self.line_starts[first - 1], self.line_starts[last] - 1, marked)
            found.append(Rewrite(first, last, code, max(self.edits[edit] for edit in edits)))
        return tuple(found)

    def _edits_by_lines(self) -> Iterator[list[Edit]]:
        """In order, with those that share a line together."""
        group: list[Edit] = []
        for edit in sorted(self.edits, key=lambda edit: edit.start):
            if group and b"\n" in self.source[group[-1].end : edit.start]:
                yield group
                group = []
            group.append(edit)
        if group:
            yield group

    def _marked(self, edit: Edit, keep_original: bool) -> Edit:
        indentation = indentation_at(self.source, edit.start)
        original = textwrap.dedent(indentation + self.source[edit.start : edit.end].decode())
        first, last = self._lines(edit.start, edit.end)
        before = self.source[self.line_starts[first - 1] : edit.start]
        after = self.source[edit.end : self.line_starts[last]]
        lines = [""] * bool(before.strip()) + heading(self.dialect.comment, original if keep_original else None)
        if edit.code or after.strip():
            lines.append(edit.code)
        start = edit.start - (len(before) - len(before.rstrip()) if before.strip() else 0)
        return replace(edit, start=start, code=f"\n{indentation}".join(lines))


def _holds_an_error(node: Node) -> bool:
    return any(child.has_error for child in node.named_children)
