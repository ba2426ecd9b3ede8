import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

RUNNING, DEVELOPING, LISTED = "To run", "To develop", "Listed"
_RUNTIMES = ("python", "java", "go", "php")


class Declared(NamedTuple):
    name: str
    version: str = ""
    group: str = ""  # Empty for what is no package: a runtime, a configured tool or a script.
    text: str = ""  # In the manifest's own words.
    is_script: bool = False  # Then `version` is its command.


@dataclass(frozen=True)
class Manifest:
    declared: list[Declared] = field(default_factory=list)
    # A manifest mixes several things, so these are compared alone. Each is None if it is absent or empty.
    install_settings: Any = None
    runner_settings: Any = None
    check_settings: Any = None

    @property
    def groups(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for each in self.declared:
            if each.group and each.text not in found.setdefault(each.group, []):
                found[each.group].append(each.text)
        return found


def dig(data: Any, path: str) -> Any:
    for key in path.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data


def table(data: Any, path: str) -> dict[str, Any]:
    return found if isinstance(found := dig(data, path), dict) else {}


def pick(data: Any, paths: str) -> dict[str, Any]:
    return {path: value for path in paths.split() if (value := dig(data, path))}


def package(name: str, version: str = "", group: str = LISTED) -> Declared:
    return Declared(name, version, "" if name in _RUNTIMES else group, f"{name} {version}".strip())


def versions(data: Any, path: str, group: str) -> Iterator[Declared]:
    """From a table of names and versions."""
    for name, value in table(data, path).items():
        version = str(value.get("version", "") if isinstance(value, dict) else value)
        is_number = re.match(r"[\^~<>=v ]*\d", version)
        yield package(name, version, group)._replace(name=name.lower(), version=version if is_number else "")


def matches(pattern: str, text: str) -> Iterable[Declared]:
    return (package(*found) for found in re.findall(pattern, text, re.MULTILINE))
