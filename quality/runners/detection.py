"""Finds a repository's suites from its files."""

import fnmatch
import functools
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from gitops.git.trees import Tree
from indexing.languages.paths import PathKind, classify
from quality.runners.ci.commands import make_recipe, tox_settings
from quality.runners.programs import PROGRAMS, Program, Runtime, first_of_each, programs_in
from quality.runners.project import DETECTORS, Project
from quality.runners.suite import Suite
from quality.runners.surroundings import with_surroundings
from quality.runners.versions import find_runtime

MAX_SUITES = 50


def _is_project_folder(folder: str) -> bool:
    """Examples, fixtures and vendored code often have manifests of their own."""
    return classify(posixpath.join(folder, "main.c")) is PathKind.SOURCE


def _with_needs(project: Project, programs: Iterable[Program]) -> Iterator[Runtime]:
    for program in programs:
        yield find_runtime(project, program)
        yield from _with_needs(project, (PROGRAMS.get(name) or Program(name) for name in program.needs))


def with_programs(project: Project, suite: Suite, scripts: str = "") -> Suite:
    """Adds the programs that its commands or these scripts call, and those that its runtimes need."""
    commands = [suite.setup_command, suite.build_command, suite.test_command, *(one.command for one in suite.checks)]
    programs = [*(runtime.program for runtime in suite.runtimes), *programs_in("\n".join([*commands, scripts]))]
    return replace(suite, runtimes=first_of_each([*suite.runtimes, *_with_needs(project, programs)]))


def _own_entry(top: Project, suites: list[Suite]) -> list[Suite]:
    """`make test` or tox, where no runner is known. Its exit code is all that it tells."""
    makefile = top.text("Makefile")
    entries = [f"make {name}" for name in ("test", "tests", "check") if make_recipe(makefile, name)]
    entries += ["tox --skip-env-install -e py"] * bool(tox_settings(top.files, "", "commands"))
    if not entries or any(suite.test_command for suite in suites):
        return suites
    here = next((suite for suite in suites if not suite.folder), Suite("", None, "", ""))
    setup = "tox --notest -e py" if entries[0].startswith("tox") else here.setup_command
    suite = with_surroundings(top, replace(here, runner=None, setup_command=setup, test_command=entries[0]), "")
    return [with_programs(top, suite, makefile.replace("\t@", "\t")), *(one for one in suites if one is not here)]


def detect_suites(files: Mapping[str, bytes]) -> list[Suite]:
    folders: dict[str, set[str]] = defaultdict(set)
    for path in files:
        folder, name = posixpath.split(path)
        folders[name].add(folder)
    top, found = Project.top_of(files), []
    for detector in DETECTORS:
        suites: list[Suite] = []
        names = (name for marker in detector.markers for name in fnmatch.filter(folders, marker))
        for folder in sorted(filter(_is_project_folder, {folder for name in names for folder in folders[name]})):
            is_taken_in = detector.takes_in_nested and any(one.holds(f"{folder}/") for one in suites)
            if len(suites) < MAX_SUITES and not is_taken_in and (suite := detector.detect(top.at(folder))):
                suites.append(suite)
        found += [with_programs(top.at(suite.folder), suite) for suite in detector.complete(top, suites)]
    return sorted(_own_entry(top, found), key=lambda suite: suite.folder)


@functools.lru_cache(maxsize=32)
def detected_in(tree: Tree) -> list[Suite]:
    return detect_suites(tree)
