"""Jest, Vitest, Mocha, Node.js's own runner, Bun's, and those that print TAP."""

import re
from collections.abc import Sequence

from quality.runners.javascript.checks import CHECK_FILES, find_checks
from quality.runners.javascript.installs import find_install, node_of
from quality.runners.javascript.scripts import EXTENSIONS, Package
from quality.runners.programs import programs_in
from quality.runners.project import DETECTORS, Detector, Project
from quality.runners.registry import Ecosystem, Runner, as_paths, register, runner_in
from quality.runners.suite import Suite
from quality.runners.surroundings import with_surroundings
from quality.runners.tap import read_tap, read_tape
from quality.runners.versions import find_runtime

JAVASCRIPT = Ecosystem(
    EXTENSIONS,
    "package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml bun.lock* "
    "*.prisma patches/*.patch",
    "jest.* jest-* vitest.* vite.config.* babel.config.* .babelrc* .swcrc .mocharc* mocha.opts ava.config.* .taprc "
    "bunfig.toml setupTests.* .npmrc .yarnrc* node.config.json node_modules/",
    CHECK_FILES,
)


def _pattern(titles: Sequence[str]) -> str:
    lasts = (re.sub(r" \(\d+\)$", "", title.rpartition(" > ")[2]) for title in titles)
    return "|".join(sorted({re.sub(r"[^\w ]+", ".*", title) for title in lasts}))


def _by_pattern(titles: Sequence[str]) -> list[str]:
    return ["-t", _pattern(titles)]


def _program(name: str) -> str:
    """Not a file or an option that only has the name in it."""
    return rf"(?<![\w.-])(?<!--reporter )(?<!-R ){name}(?:\.js)?(?![\w./-])"


JEST = Runner(
    "Jest",
    JAVASCRIPT,
    r"\b(?:jest|react-scripts test)\b",
    lambda files: ["--runTestsByPath", *as_paths(files)],
    _by_pattern,
)
VITEST = Runner("Vitest", JAVASCRIPT, r"\bvitest\b", as_paths, _by_pattern)
# Files given to Mocha are added to those that its script names, so it is narrowed by titles alone.
MOCHA = Runner("Mocha", JAVASCRIPT, _program("_?mocha"), select_tests=lambda titles: ["--grep", _pattern(titles)])
NODE = Runner("Node.js", JAVASCRIPT, r"\b(?:node|tsx)\b.*--test\b", as_paths)
BUN = Runner("Bun", JAVASCRIPT, r"\bbun test\b", as_paths, _by_pattern)
AVA = Runner("AVA", JAVASCRIPT, _program("ava"), as_paths, prints_results=r"\bava\b.* --tap\b", read_output=read_tap)
TAPE = Runner("tape", JAVASCRIPT, _program("tape"), prints_results=rf"{_program('tape')}[^|]*$", read_output=read_tape)
TAP = Runner(
    "TAP",
    JAVASCRIPT,
    _program("tap"),
    prints_results=r"(?:--tap|(?:--reporter|--formatter|-R)[ =]tap)\b[^|]*$",
    read_output=read_tap,
)
SCRIPT = Runner("npm test", JAVASCRIPT, "(?!)")
CHECKS = Runner("JavaScript checks", JAVASCRIPT, "(?!)")

_OPTIONS = {
    JEST: "--ci --bail=0 --watchAll=false --json --outputFile={report}",
    VITEST: "--run --reporter=default --reporter=junit --outputFile.junit={report}",
    MOCHA: "--no-bail --reporter json --reporter-option output={report}",
    BUN: "--reporter=junit --reporter-outfile={report}",
    AVA: "--no-fail-fast --tap",
    TAPE: "",
    TAP: "--reporter=tap",
}
_NODE_REPORTERS = "--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit"
_COVERAGE = re.compile(r"^(?:nyc|c8)(?: -[\w=,./-]+)* ")
_NO_TESTS = re.compile(r"echo\b.*|exit \d+|.*\b(?:playwright|cypress|karma|wdio|testcafe)\b.*")


def _options(runner: Runner, script: str, package: Package) -> str:
    is_old_mocha = runner is MOCHA and re.match(r"\D*[1-8]\b", package.dependencies.get("mocha", ""))
    if is_old_mocha:  # Its JSON reporter cannot write to a file.
        return "--reporter xunit --reporter-options output={report}"
    # Vitest refuses an option given twice.
    return _OPTIONS[runner].removeprefix("--run ") if "--run" in script.split() else _OPTIONS[runner]


def _with_report(package: Package, runner: Runner, script: str) -> str:
    """What the test script runs before the runner, and pretest, are build steps."""
    if runner is NODE:
        reporters = f"--test {_NODE_REPORTERS} --test-reporter-destination={{report}}"
        return re.sub(r"--test(?![\w-])", reporters, script, count=1)
    options = _options(runner, script, package)
    if runner in (JEST, VITEST, MOCHA) and script and script == package.scripts["test"].strip():
        return f"npm test --silent --ignore-scripts -- {options}"
    variables, command = re.findall(r"^(?:cross-env )?((?:\w+=\S* )*)(.*)", script or runner.title.lower())[0]
    start = "" if re.match(r"(?:node|bun|npx) ", command) else "npx --no-install "
    return f"{variables}{start}{_COVERAGE.sub('', command)} {options}".strip()


def _tests(package: Package) -> tuple[Runner, str]:
    commands = list(package.commands("test"))
    scripts = [
        one.partition(" | ")[0] for one in commands if (found := runner_in(one)) and found.ecosystem is JAVASCRIPT
    ]
    # One runner that is started twice, with other settings, is left to the script as a whole.
    if (len(scripts) == 1 or len(set(map(runner_in, scripts))) > 1) and (runner := runner_in(scripts[0])):
        return runner, _with_report(package, runner, scripts[0])
    installed = (runner for runner in (JEST, VITEST, MOCHA, AVA) if runner.title.lower() in package.dependencies)
    if (runner := next(installed, None)) and (runner in (JEST, VITEST) or not commands):
        return runner, _with_report(package, runner, "")
    is_usable = commands and not any(map(_NO_TESTS.fullmatch, commands[-1:])) and not package.is_workspace
    return (SCRIPT, "npm test") if is_usable else (CHECKS, "")


def _javascript(project: Project) -> Suite | None:
    package = Package(project.files, project.folder)
    (runner, test), checks, install = _tests(package), tuple(find_checks(project, package)), find_install(project)
    if not (test or checks):
        return None
    called = [program for program in programs_in("\n".join(package.scripts.values())) if "node" in program.needs]
    suite = Suite(
        project.folder,
        runner,
        install.command if package.dependencies or project.folder else "",
        test,
        runtimes=(node_of(project), *install.tools, *(find_runtime(project, program) for program in called)),
        checks=(*checks, *install.checks),
        variables=install.variables,
        lock_file=install.lock_file,
    )
    return with_surroundings(project, suite, project.text("package.json"))


register(JAVASCRIPT, JEST, VITEST, MOCHA, NODE, BUN, AVA, TAPE, TAP, SCRIPT, CHECKS)
DETECTORS.append(Detector(("package.json",), _javascript))
