"""YAML whose every value knows its line, so that a mistake can be named. Values stay text: 1.10 is not 1.1."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from quad.core.text import one_line
from quality.ai_folder.findings import BrokenFile

_NULL = "tag:yaml.org,2002:null"
_ADVICE = {
    "'\\t'": "Indent with spaces, not tabs.",
    "'`'": "Remove the Markdown backticks.",
    "mapping values are not allowed": "Check the indentation, and put quotes around a value that has ': ' in it.",
    "cannot start any token": "Put quotes around the value.",
    "escape": "Put a value that has backslashes in single quotes.",
}


@dataclass(frozen=True)
class Value:
    path: str
    node: yaml.Node | None
    line: int = 1

    @classmethod
    def parse(cls, path: str, text: str) -> "Value":
        text = text.replace("\xa0", " ")  # What a web page or a chat gives for a space.
        try:
            documents = [cls(path, None)._at(node) for node in yaml.compose_all(text, yaml.SafeLoader)]
        except yaml.MarkedYAMLError as error:
            # An unclosed quote or bracket shows only later, so the place where it began says more.
            began_earlier = "scanning" in (error.context or "") or "flow" in (error.context or "")
            mark = (began_earlier and error.context_mark) or error.problem_mark
            advice = next((words for sign, words in _ADVICE.items() if sign in (error.problem or "")), "")
            problem = f"This is not valid YAML: {error.problem}. {advice}".strip()
            raise BrokenFile(path, mark.line + 1 if mark else 1, problem) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise BrokenFile(path, line, "This line has a control character in it. Remove it.") from None
        except RecursionError:
            raise BrokenFile(path, 1, "This is nested too deeply to be read.") from None
        first, *others = [document for document in documents if not document.is_absent] or [cls(path, None)]
        if others:
            raise others[0].mistake("A second YAML document begins here. Remove the --- above it.")
        return first

    def _at(self, node: yaml.Node) -> "Value":
        return Value(self.path, node, node.start_mark.line + 1)

    def mistake(self, problem: str) -> BrokenFile:
        return BrokenFile(self.path, self.line, problem)

    @property
    def is_absent(self) -> bool:
        return self.node is None or self.node.tag == _NULL

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def text(self, what: str, *, is_required: bool = False) -> str:
        if self.is_list or self.is_mapping:
            raise self.mistake(f"{what} must be one piece of text. Put quotes around it if it has ': ' or a bracket.")
        text = one_line(self.node.value) if self.node and not self.is_absent else ""
        if is_required and not text:
            raise self.mistake(f"{what} is missing.")
        return text

    def items(self, expected: str) -> list["Value"]:
        if not (self.is_absent or self.is_list):
            raise self.mistake(expected)
        return [self._at(node) for node in self.node.value] if self.node and self.is_list else []

    def pairs(self, expected: str) -> Iterator[tuple["Value", "Value"]]:
        if not (self.is_absent or self.is_mapping):
            raise self.mistake(expected)
        seen = set()
        for key_node, node in self.node.value if self.node and self.is_mapping else ():
            key = self._at(key_node)
            name = key.text("A key")
            if name in seen:
                raise key.mistake(f"`{name}` is given twice. Remove one, or begin a new list item with a dash.")
            if name == "<<":
                raise key.mistake("Merging with << is not supported here. Write the values out.")
            seen.add(name)
            yield key, self._at(node)

    def fields(self, *names: str, expected: str, misplaced: tuple[str, ...] = ()) -> dict[str, "Value"]:
        """Other tools may keep keys of their own here. One that looks like a typo is refused."""
        found = dict.fromkeys(names, Value(self.path, None, self.line))
        for key, value in self.pairs(expected):
            name = key.text("A key")
            if name in names:
                found[name] = value
            elif name in misplaced:
                raise key.mistake(f"`{name}` does not belong at this level. {expected}")
            elif meant := difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.8):
                raise key.mistake(f"`{name}` is not known. Did you mean `{meant[0]}`?")
        return found


def as_yaml(data: object) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=1000)
