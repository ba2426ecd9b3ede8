"""What a name can turn out to be."""

from dataclasses import dataclass
from enum import Enum, auto

from indexing.rename.parsing.scopes import Binding, Kind


@dataclass(frozen=True)
class Module:
    """A Python or JavaScript module, as `importer` writes it. `path` is empty if it is not in the repository."""

    importer: str
    written: str
    path: str = ""


@dataclass(frozen=True)
class Package:
    """A namespace, or any other name that the repository does not define."""

    family: str
    parts: tuple[str, ...]


class Unresolved(Enum):
    UNKNOWN = auto()  # A member of something whose type is not written down.
    DOUBTFUL = auto()  # The same, with a sign that it comes from a library.
    OUTSIDE = auto()  # A library's, or only a word.


Meaning = Binding | Module | Package | Unresolved


class Want(Enum):
    """What the place of a name allows it to be."""

    ANY = auto()
    TYPE = auto()
    CALL = auto()
    VALUE = auto()

    def accepts(self, binding: Binding) -> bool:
        is_variable = binding.kind in (Kind.VARIABLE, Kind.FIELD, Kind.LOCAL)
        if self is Want.TYPE:
            return not is_variable and binding.kind != Kind.FUNCTION
        if self is Want.CALL:
            return not is_variable or any(hint.type in ("function_type", "lambda_literal") for hint in binding.hints)
        return self is Want.ANY or binding.kind != Kind.FUNCTION


def is_class(meaning: Meaning | None) -> bool:
    return isinstance(meaning, Binding) and meaning.kind == Kind.CLASS
