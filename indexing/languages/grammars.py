"""The languages that QUAD parses, and which files are written in them."""

import functools
import importlib
import posixpath
from dataclasses import dataclass
from importlib import resources

import tree_sitter


@dataclass(frozen=True)
class Language:
    name: str
    extensions: tuple[str, ...]
    grammar_module: str
    query_files: tuple[str, ...]
    grammar_function: str = "language"

    @functools.cached_property
    def grammar(self) -> tree_sitter.Language:
        """Loaded on first use: the grammars take 40 MB together, and a repository needs two or three."""
        module = importlib.import_module(self.grammar_module)
        return tree_sitter.Language(getattr(module, self.grammar_function)())

    @functools.cached_property
    def outline_query(self) -> tree_sitter.Query:
        folder = resources.files(__package__) / "queries"
        text = "\n".join((folder / f"{name}.scm").read_text(encoding="utf-8") for name in self.query_files)
        return tree_sitter.Query(self.grammar, text)


_TYPESCRIPT = ("ecmascript", "typescript")

LANGUAGES = (
    Language("python", (".py", ".pyi", ".pyw"), "tree_sitter_python", ("python",)),
    Language("java", (".java",), "tree_sitter_java", ("java",)),
    Language("kotlin", (".kt", ".kts"), "tree_sitter_kotlin", ("kotlin",)),
    Language("javascript", (".js", ".jsx", ".mjs", ".cjs"), "tree_sitter_javascript", ("ecmascript", "javascript")),
    Language("typescript", (".ts", ".mts", ".cts"), "tree_sitter_typescript", _TYPESCRIPT, "language_typescript"),
    Language("tsx", (".tsx",), "tree_sitter_typescript", _TYPESCRIPT, "language_tsx"),
    Language("go", (".go",), "tree_sitter_go", ("go",)),
    Language("rust", (".rs",), "tree_sitter_rust", ("rust",)),
    Language("c", (".c",), "tree_sitter_c", ("c",)),
    # A .h file may be either language, and the C++ grammar reads nearly all C.
    Language("cpp", (".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx"), "tree_sitter_cpp", ("c", "cpp")),
    Language("csharp", (".cs",), "tree_sitter_c_sharp", ("csharp",)),
    Language("ruby", (".rb", ".rake"), "tree_sitter_ruby", ("ruby",)),
    Language("php", (".php",), "tree_sitter_php", ("php",), "language_php"),
    Language("sql", (".sql",), "tree_sitter_sql", ("sql",)),
    Language("markdown", (".md", ".markdown"), "tree_sitter_markdown", ("markdown",)),
)

SCRIPTS = ("javascript", "typescript", "tsx")

_TITLES = {"javascript": "JavaScript", "typescript": "TypeScript", "tsx": "TypeScript", "cpp": "C/C++", "csharp": "C#"}
_TITLES |= {"php": "PHP", "sql": "SQL"}
_BY_EXTENSION = {extension: language for language in LANGUAGES for extension in language.extensions}


def language_for(path: str) -> Language | None:
    return _BY_EXTENSION.get(posixpath.splitext(path)[1].lower())


def language_title(name: str) -> str:
    return _TITLES.get(name, name.title())


def parse(language: Language, source: bytes) -> tree_sitter.Tree:
    """Never fails: what cannot be read becomes an ERROR or missing node."""
    return tree_sitter.Parser(language.grammar).parse(source)
