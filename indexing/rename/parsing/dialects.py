"""How each language binds and finds names. What its syntax tree looks like is in queries/.

A query captures:
    @class @alias @function @macro @variable @field    a declaration, with its @name, which may be a pattern
    @local                          one that means nothing outside a function; it is visible after the captured node
    @type @value @base @owner       what a declaration is declared as, is given, extends, and is written apart from
    @extends @structural @private @hoisted    an extension's receiver, an interface met by shape, `static`, and `var`
    @scope @block @namespace @package    what holds names, and the namespace of the whole file
    @exports                        a scope whose names belong to the one around it
    @outer @global                  what is looked up outside its own scope
    @member @label                  a name that belongs to its @receiver; a label may instead be only a word
    @reference @typename            a name that does not look like one, and one that can only be a type
    @import @default                a statement for `imports`, and a script's default export
    @assigned @loaded               a variable, and the module that it is given apart from its declaration
"""

import functools
from dataclasses import dataclass, replace
from importlib import resources

import tree_sitter

from indexing.languages import LANGUAGES, Language, language_for


@dataclass(frozen=True)
class Dialect:
    family: str  # Languages of one family can use each other's names.
    queries: tuple[str, ...]
    reserved: str
    separators: tuple[str, ...] = (".",)
    self_words: tuple[str, ...] = ("this", "super")
    name_pattern: str = r"[^\W\d]\w*"
    has_namespaces: bool = True  # Otherwise each file is a module.
    has_implicit_self: bool = False
    has_open_types: bool = False  # A type can gain members in other files.
    hoists: bool = False  # A local can be used above its declaration.
    separates_calls: bool = False  # A method and a field can share a name.


_C_WORDS = "break case continue default do else for if return switch while "
_SCRIPT = Dialect(
    "script",
    ("ecmascript", "javascript", "jsx"),
    _C_WORDS + "await catch class const debugger delete enum export extends false finally function import in "
    "instanceof let new null static super this throw true try typeof var void with yield",
    separators=(".", "?."),
    name_pattern=r"#?(?:[^\W\d]|\$)[\w$]*",
    has_namespaces=False,
    hoists=True,
)
_JAVA = Dialect(
    "jvm",
    ("java",),
    _C_WORDS + "abstract assert boolean byte catch char class const double enum extends false final finally float "
    "goto implements import instanceof int interface long native new null package private protected public short "
    "static super synchronized this throw throws transient true try void volatile",
    separators=(".", "::"),
    has_implicit_self=True,
    separates_calls=True,
)
_C = Dialect(
    "c",
    ("c",),
    _C_WORDS + "auto char const double enum extern float goto inline int long register short signed sizeof static "
    "struct typedef union unsigned void volatile",
    separators=(".", "->", "::"),
    self_words=(),
)
_DIALECTS = {
    "python": Dialect(
        "python",
        ("python",),
        "False None True and as assert async await break class continue def del elif else except finally for from "
        "global if import in is lambda nonlocal not or pass raise return try while with yield",
        self_words=("self", "cls", "super"),
        has_namespaces=False,
        hoists=True,
    ),
    "javascript": _SCRIPT,
    "typescript": replace(_SCRIPT, queries=("ecmascript", "typescript")),
    "tsx": replace(_SCRIPT, queries=("ecmascript", "typescript", "jsx")),
    "java": _JAVA,
    "kotlin": replace(
        _JAVA,
        queries=("kotlin",),
        reserved="as break class continue do else false for fun if in interface is null object package return super "
        "this throw true try typealias val var when while",
        separators=(".", "?.", "::"),
    ),
    "csharp": Dialect(
        "csharp",
        ("csharp",),
        _JAVA.reserved + " as base bool decimal delegate event foreach in internal is lock namespace object operator "
        "out override params readonly ref sealed string struct typeof using virtual",
        self_words=("this", "base"),
        has_implicit_self=True,
        has_open_types=True,
    ),
    "go": Dialect(
        "go",
        ("go",),
        "break case chan const continue default defer else fallthrough for func go goto if import interface map "
        "package range return select struct switch type var",
        self_words=(),
        has_open_types=True,
    ),
    "rust": Dialect(
        "rust",
        ("rust",),
        "Self as async await break const continue crate dyn else enum extern false fn for if impl in let loop match "
        "mod move mut pub ref return self static struct super trait true type unsafe use where while",
        separators=(".", "::"),
        self_words=("self", "Self"),
        has_open_types=True,
        separates_calls=True,
    ),
    "c": _C,
    "cpp": replace(
        _C,
        queries=("c", "cpp"),
        reserved=_C.reserved + " bool catch class delete false friend namespace new operator private protected public "
        "template this throw true try typename using virtual",
        self_words=("this",),
        has_implicit_self=True,
        has_open_types=True,
    ),
    "ruby": Dialect(
        "ruby",
        ("ruby",),
        "alias and begin break case class def do else elsif end ensure false for if in module next nil not or redo "
        "rescue retry return self super then true undef unless until when while yield",
        separators=(".", "&.", "::"),
        self_words=("self",),
        name_pattern=r"[^\W\d]\w*[?!]?",
        has_implicit_self=True,
        has_open_types=True,
    ),
    "php": Dialect(
        "php",
        ("php",),
        _C_WORDS + "abstract array catch class clone const echo empty extends final fn foreach function global "
        "implements include interface isset list match namespace new print private protected public require static "
        "throw trait try unset use var",
        separators=("->", "?->", "::", "\\"),
        self_words=("$this", "self", "static", "parent"),
        hoists=True,
        separates_calls=True,
    ),
    "sql": Dialect("sql", ("sql",), "and as create from group not null or order select table where", self_words=()),
}


def dialect_for(path: str) -> Dialect | None:
    language = language_for(path)
    return _DIALECTS.get(language.name) if language else None


def extensions_of(family: str) -> list[str]:
    related = (each for each in LANGUAGES if each.name in _DIALECTS and _DIALECTS[each.name].family == family)
    return [extension for language in related for extension in language.extensions]


@functools.cache
def query_for(language: Language) -> tree_sitter.Query:
    folder = resources.files(__package__) / "queries"
    names = _DIALECTS[language.name].queries
    return tree_sitter.Query(language.grammar, "".join((folder / f"{name}.scm").read_text("utf-8") for name in names))
