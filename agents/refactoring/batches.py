"""What a model is shown of each affected file, and how the files are shared out when one call cannot hold them."""

from collections.abc import Iterable
from dataclasses import dataclass

from agents.context.parts import code_part, lines_of
from agents.gateway.prompt import Part
from agents.refactoring.affected_files import AffectedFile
from gitops.git.trees import Tree
from indexing.languages.tokens import count_tokens

WHOLE_UP_TO_LINES, CENTRAL_WHOLE_UP_TO_LINES = 120, 600
HEAD_LINES, LINES_AROUND = 30, 8
# A reply quotes each line that it changes and then rewrites it, in JSON.
REPLY_TOKENS_PER_FILE, REPLY_TOKENS_PER_USE = 40, 80


@dataclass(frozen=True)
class Size:
    """In tokens."""

    prompt: int
    reply: int


def parts_for(tree: Tree, path: str, file: AffectedFile) -> list[Part]:
    """A small file whole. Of a large one, its imports and the lines around each use."""
    lines = lines_of(tree, path)
    if lines is None:
        return [Part(f"{path} (a binary file)", "code", path)]
    if len(lines) <= (CENTRAL_WHOLE_UP_TO_LINES if file.is_central else WHOLE_UP_TO_LINES):
        return [code_part(path, lines, 1, len(lines))]
    spans = [[1, HEAD_LINES]]
    for line in sorted(line for line in file.lines if line <= len(lines)):
        if line - LINES_AROUND > spans[-1][1] + 1:
            spans.append([line - LINES_AROUND, line])
        spans[-1][1] = max(spans[-1][1], line + LINES_AROUND)
    return [code_part(path, lines, first, last) for first, last in spans]


def tokens_of(parts: Iterable[Part]) -> int:
    return sum(count_tokens(part.text) for part in parts)


def count_fitting(tree: Tree, files: list[tuple[str, AffectedFile]], capacity: Size) -> int:
    """How many of the files, from the first, go into one call. Always at least one."""
    prompt = reply = 0
    for count, (path, file) in enumerate(files):
        prompt += tokens_of(parts_for(tree, path, file))
        reply += REPLY_TOKENS_PER_FILE + REPLY_TOKENS_PER_USE * file.uses
        if count and (prompt > capacity.prompt or reply > capacity.reply):
            return count
    return len(files)
