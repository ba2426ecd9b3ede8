"""Which version of a runtime a repository asks for."""

import re
import tomllib
from collections.abc import Iterator, Sequence

from indexing.manifests import dig
from quality.runners.ci.workflows import listed, mapping, text_of
from quality.runners.programs import VERSION, Program, Runtime
from quality.runners.project import Project

Found = tuple[str, str]  # A version or a range, and the file that gives it.
_COMPARISON = re.compile(rf"(\^|~[=>]?|[<>]=?|[!=]?=)? *v?({VERSION})(\.[x*])?")
_NODE_NAMES = {"fermium": "14", "gallium": "16", "hydrogen": "18", "iron": "20", "jod": "22", "krypton": "24"}


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def _meets(series: tuple[int, ...], sign: str, bound: tuple[int, ...]) -> bool:
    """Whether the newest release of the series does. One that names a release of it is taken to."""
    shared = min(len(series), len(bound))
    ours, theirs, is_finer = series[:shared], bound[:shared], any(bound[len(series) :])
    fixed = {"^": 1, "~": min(2, len(bound)), "~=": len(bound) - 1, "~>": len(bound) - 1}
    if sign in fixed:
        return ours >= theirs and series[: fixed[sign]] == bound[: min(fixed[sign], len(series))]
    return {
        ">=": ours >= theirs,
        ">": ours >= theirs,
        "<=": ours <= theirs,
        "<": ours < theirs or (ours == theirs and is_finer),
        "!=": ours != theirs or len(bound) > len(series),
    }.get(sign, ours == theirs)


def admits(allowed: str, version: str) -> bool:
    """Reads the ranges of PEP 440, Poetry, npm, Composer and RubyGems alike."""
    return any(
        all(_meets(_numbers(version), sign, _numbers(bound)) for sign, bound, _ in _COMPARISON.findall(alternative))
        for alternative in re.split(r"\|+", re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", allowed))
    )


def version_in(text: str) -> str:
    """Of what a version file or a CI action may hold, such as v20.11.0, 3.12.x, temurin-21 or lts/iron."""
    word = next(iter(re.sub("#.*", "", text).lower().split()), "")
    found = re.fullmatch(rf"(?!pypy|jruby|truffle|graal|nightly)(?:[a-z]+[-@])*v?({VERSION})(?:\.[x*]|\+.*)?", word)
    return found[1] if found else _NODE_NAMES.get(word.removeprefix("lts/"), "")


def _in_version_files(project: Project, program: Program) -> Iterator[Found]:
    names = (program.name, *program.aliases)
    for place in project.and_above():
        for file in (*(f".{name}-version" for name in names), *[".nvmrc"] * (program.name == "node")):
            yield place.text(file), place.path(file)
        for version in re.findall(rf"^(?:{'|'.join(names)})[ \t]+(\S+)", place.text(".tool-versions"), re.MULTILINE):
            yield version, place.path(".tool-versions")
        for file in ("mise.toml", ".mise.toml", ".config/mise.toml"):
            for value in (dig(place.data(file, tomllib.loads), f"tools.{name}") for name in names):
                for one in listed(value)[:1]:
                    yield text_of(mapping(one).get("version", one)), place.path(file)


def _in_ci(project: Project, program: Program) -> Iterator[Found]:
    names = "|".join((program.name, *program.aliases))
    for job in project.ci.jobs:
        if image := re.fullmatch(rf"(?:.*/)?(?:{names}):({VERSION}).*", job.image):
            yield image[1], job.path
        for step in job.steps:
            is_own = re.search(rf"\b(?:{names})\b", step.action)
            for key, value in step.inputs.items():
                if re.fullmatch(rf"(?:{names})-version", key) or (is_own and key in ("version", "toolchain")):
                    yield value, job.path


def _nearest(versions: Sequence[Found], default: str) -> Found | None:
    """To QUAD's default, which most packages have builds for. With none, the newest."""

    def distance(found: Found) -> list[int]:
        numbers = _numbers(found[0])
        pairs = zip(numbers, _numbers(default), strict=False) if default else ()
        return [abs(own - usual) for own, usual in pairs] + [-number for number in numbers]

    return min(versions, key=distance, default=None)


def _series_in(allowed: str, default: str) -> Iterator[str]:
    """The default, and the series at and just below each bound."""
    length = len(_numbers(default))
    yield default
    for _, bound, _ in _COMPARISON.findall(allowed):
        *head, last = (*_numbers(bound), 0)[:length]
        yield from (".".join(map(str, [*head, number])) for number in (last, last - 1) if number >= 0)


def find_runtime(project: Project, program: Program, pins: Sequence[Found] = (), allowed: Found = ("", "")) -> Runtime:
    """A version file comes first, then the manifest's own pin, CI, and the range that the manifest allows."""
    for text, source in (*_in_version_files(project, program), *pins):
        if version := version_in(text):
            return Runtime(program.name, version, source)
    tested = [(version_in(text), source) for text, source in _in_ci(project, program)]
    series = len(_numbers(program.default)) if program.default else 0
    tested = [found for found in tested if found[0] and len(_numbers(found[0])) >= series]
    usual = [(version, allowed[1]) for version in _series_in(allowed[0], program.default)] if series else []
    for versions in (tested, usual * bool(allowed[0])):
        if found := _nearest([one for one in versions if admits(allowed[0], one[0])], program.default):
            return Runtime(program.name, *found)
    return Runtime(program.name, program.default)
