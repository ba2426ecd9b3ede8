"""Which paths a reply may name, and what a name says about a file."""

import re
import unicodedata

from gitops.edits.errors import EditRefused, excerpt

_CODE = re.compile(
    r"\.(?:c|cc|cjs|cpp|cs|css|dart|go|h|hpp|java|js|jsx|kt|kts|lua|mjs|php|py|pyi|rb|rs|scala|scss|sql|swift|ts|tsx)\Z"
)
_PROSE = re.compile(r"\.(?:adoc|markdown|md|mdx|rst|txt)\Z")
_OTHER = re.compile(r"\.(?:cfg|conf|csv|gradle|html|ini|json|lock|mod|properties|sh|svelte|tf|toml|vue|xml|ya?ml)\Z")
_OUTSIDE = re.compile(r"/|~\w*/|[A-Za-z]:|\w+://")
_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_MAX_PATH_LENGTH = 1024
_MAX_NAME_LENGTH = 255


def clean_path(written: str) -> str:
    """The path as git spells it. Refuses one that could leave the repository or enter .git on any system."""
    path = written.strip(" ").replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if any(unicodedata.category(char) in _INVISIBLE for char in path):
        fault = "holds a control or invisible character"
    elif _OUTSIDE.match(path) or _OUTSIDE.match("/".join(parts)) or any(not part.strip(". ") for part in parts):
        fault = "is absolute or goes through '..'"
    elif not parts or path.endswith(("/", "/.")):
        fault = "names no file"
    elif any(map(_is_git_folder, parts)):
        fault = "enters .git"
    elif len(path.encode()) > _MAX_PATH_LENGTH or any(len(part.encode()) > _MAX_NAME_LENGTH for part in parts):
        fault = "is too long"
    else:
        return "/".join(parts)
    raise EditRefused(f"The path {excerpt(written)!r} {fault}. Name a file of the project, from the repository's root.")


def fold_path(path: str) -> str:
    """Equal for paths that macOS or Windows would take for one."""
    return unicodedata.normalize("NFC", path).casefold()


def folders_of(path: str) -> list[str]:
    return [path[:index] for index, char in enumerate(path) if char == "/"]


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))


def has_known_suffix(path: str) -> bool:
    return is_code(path) or is_prose(path) or bool(_OTHER.search(path))


def _is_git_folder(name: str) -> bool:
    # Windows ignores a stream name and trailing dots and spaces, and knows the folder by a short name too.
    return name.partition(":")[0].rstrip(". ").casefold() in (".git", "git~1")
