"""Which framework tests a file, and where its tests belong."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from agents.editor.actions.code.sources import JVM, Source
from indexing.languages import SCRIPTS
from indexing.languages.paths import PathKind, classify, is_test
from quad.core.errors import InvalidInput
from quality.runners.javascript import JEST, NODE, VITEST
from quality.runners.python import DJANGO
from quality.runners.registry import ECOSYSTEMS
from quality.runners.suite import Suite

Files = Mapping[str, bytes]
_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts")
_AFFIXES = re.compile(r"^test_|(?:_tests?|\.test|\.spec|(?<=[a-z0-9])Tests?)$")


@dataclass(frozen=True)
class Place:
    framework: str
    path: str
    folder: str  # The project's, which is empty at the top of the repository.
    samples: tuple[str, ...]  # The project's other test files, nearest first.


def _stem(path: str) -> str:
    """A file called index or __init__ goes by its folder's name."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) or name if name in ("index", "__init__") else name


def _tested_stem(path: str) -> str | None:
    stem = posixpath.basename(posixpath.splitext(path)[0])
    return _AFFIXES.sub("", stem) if _AFFIXES.search(stem) or "/__tests__/" in f"/{path}" else None


def _folders(path: str) -> list[str]:
    return path.split("/")[:-1]


def _nearest_first(path: str, others: Sequence[str]) -> list[str]:
    def distance(other: str) -> tuple[int, int, int, str]:
        shared = len(set(_folders(path)) & set(_folders(other)))
        return -len(PurePosixPath(posixpath.commonpath([path, other])).parts), -shared, other.count("/"), other

    return sorted(others, key=distance)


def _read_above(files: Files, path: str, *names: str) -> str:
    """These files, from the path's folder and each one above it, nearest first."""
    folders = ["/".join(_folders(path)[:depth]) for depth in range(path.count("/"), -1, -1)]
    places = (posixpath.join(folder, name) for folder in folders for name in names)
    return "\n".join(files[place].decode(errors="replace") for place in places if place in files)


def _script_framework(files: Files, path: str, suite: Suite | None) -> str:
    if suite and suite.runner in (JEST, VITEST):
        return suite.runner.title
    if suite and suite.runner is NODE:
        return "node:test"
    named = re.search(r'"(vitest|jest|vite)"', _read_above(files, path, "package.json"))
    return "Vitest" if named and named[1] != "jest" else "Jest"


def _junit(files: Files, path: str, samples: Sequence[str]) -> str:
    evidence = files[samples[0]].decode(errors="replace") if samples else _read_above(files, path, *_BUILD_FILES)
    is_old = re.search(r"import org\.junit\.Test\b|junit:junit|<artifactId>junit</", evidence)
    if path.endswith(".kt") and re.search(r'import kotlin\.test|kotlin\("test"\)|kotlin-test', evidence):
        return "JUnit with kotlin.test"
    return "JUnit 4" if is_old and "jupiter" not in evidence else "JUnit 5"


def _jvm_path(path: str) -> str:
    stem, extension = posixpath.splitext(path)
    return re.sub(r"(^|/)src/main/", r"\1src/test/", stem, count=1) + f"Test{extension}"


def _python_path(path: str, folder: str, samples: Sequence[str], taken: Files) -> str:
    is_suffixed = bool(samples) and samples[0].endswith("_test.py")
    home = posixpath.dirname(samples[0]) if samples else posixpath.join(folder, "tests")
    if not is_test(f"{home}/helper.py"):  # Tests stand beside the code here.
        home = posixpath.dirname(path)
    elif not set(_folders(f"{home}/")) - {"tests", "test", "unit"} <= set(_folders(path)):  # Another package's.
        top = re.match(r"(.*?)\btests?\b", home)
        is_ours = top and path.startswith(top[1])
        home = top[0] if top and is_ours else posixpath.join(posixpath.dirname(path), "tests")
    # pytest cannot load two files of one name unless their folders are packages.
    names = {posixpath.basename(sample) for sample in samples}
    for stem in (_stem(path), "_".join([*_folders(path)[-1:], _stem(path)])):
        name = f"{stem}_test.py" if is_suffixed else f"test_{stem}.py"
        if name not in names:
            break
    # A package named tests would hide a module tests.py, as Django's apps have.
    return posixpath.join(posixpath.dirname(path) if f"{home}.py" in taken else home, name)


def _script_path(path: str, samples: Sequence[str]) -> str:
    stem, extension = posixpath.splitext(posixpath.basename(path))
    sample = samples[0] if samples else ""
    name = f"{stem}.{'spec' if '.spec.' in sample else 'test'}{extension}"
    if "/__tests__/" in f"/{sample}" and not sample.startswith("__tests__/"):
        return posixpath.join(posixpath.dirname(path), "__tests__", name)
    if apart := re.match(r"(.*?)(?:^|(?<=/))(?:tests?|spec|__tests__)/", sample):
        inner = re.sub(r"^(?:src|lib)(?:/|$)", "", posixpath.dirname(path.removeprefix(apart[1])))
        return posixpath.join(apart[0], inner, name)
    return posixpath.join(posixpath.dirname(path), name)


def _existing(files: Files, source: Source, samples: Sequence[str]) -> str | None:
    """A test file of the same name, unless it belongs to a namesake of the source."""
    stem, extension = _stem(source.path), posixpath.splitext(source.path)[1]
    namesakes = [
        path for path in files if path.endswith(extension) and _stem(path) == stem and classify(path) is PathKind.SOURCE
    ]
    for candidate in samples:
        if _tested_stem(candidate) == stem:
            overlaps = Counter({path: len(set(_folders(path)) & set(_folders(candidate))) for path in namesakes})
            best = [path for path, count in overlaps.items() if count == max(overlaps.values())]
            is_mentioned = "".join(_folders(source.path)[-1:]).encode() in files[candidate]
            if len(namesakes) < 2 or best == [source.path] or (source.path in best and is_mentioned):
                return candidate
    return None


def place_for(source: Source, files: Files, suites: Sequence[Suite]) -> Place:
    path, language = source.path, source.language
    ecosystem = next((one for one in ECOSYSTEMS if path.endswith(one.extensions)), None)
    if ecosystem is None or language not in ("python", "go", "rust", *SCRIPTS, *JVM):
        raise InvalidInput(
            f"QUAD writes tests for Python, Java, Kotlin, JavaScript, TypeScript, Go and Rust, and {path} is none.",
            code="unknown_language",
        )
    if is_test(path):
        raise InvalidInput(f"{path} is a test file. Put the cursor in the code that is to be tested.", code="is_test")
    holding = [suite for suite in suites if suite.holds(path) and ecosystem in suite.ecosystems]
    suite = max(holding, key=lambda one: len(one.folder), default=None)
    folder = suite.folder if suite else ""
    extensions = posixpath.splitext(path)[1] if language in JVM else ecosystem.extensions
    alike = [other for other in files if other.endswith(extensions) and (not suite or suite.holds(other))]
    samples = _nearest_first(path, [other for other in alike if is_test(other) and _tested_stem(other)])

    if language == "rust":
        framework, home = "Rust's built-in tests", path
    elif language == "go":
        framework, home = "Go's testing package", f"{path.removesuffix('.go')}_test.go"
    elif language in SCRIPTS:
        framework, home = _script_framework(files, path, suite), _script_path(path, samples)
    elif language in JVM:
        framework, home = _junit(files, path, samples), _jvm_path(path)
    else:
        framework = "Django's test classes" if suite and suite.runner is DJANGO else "pytest"
        home = _python_path(path, folder, samples, files)
    if language not in ("rust", "go"):
        home = _existing(files, source, samples) or home
    return Place(framework, home, folder, tuple(sample for sample in samples[:10] if sample != home))
