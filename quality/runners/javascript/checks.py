"""The linters, formatters and type checkers that a package's scripts run, or that it configures."""

import re
from collections.abc import Iterator

from quality.runners.javascript.scripts import Package
from quality.runners.project import Project
from quality.runners.suite import Check, is_among

# By program: its title, its package, its settings files, and its command for a package with no script for it.
_TOOLS = {
    "eslint": ("ESLint", "eslint", ".eslintrc* eslint.config.*", "eslint ."),
    "prettier": ("Prettier", "prettier", ".prettierrc* prettier.config.*", "prettier --check ."),
    "biome": ("Biome", "@biomejs/biome", "biome.json*", "biome check ."),
    "oxlint": ("Oxlint", "oxlint", ".oxlintrc*", "oxlint"),
    "stylelint": ("Stylelint", "stylelint", ".stylelintrc* stylelint.config.*", ""),
    "xo": ("XO", "xo", "xo.config.* .xo-config*", ""),
    "standard": ("Standard", "standard", "", ""),
    "tsc": ("TypeScript", "typescript", "tsconfig*.json", "tsc --noEmit"),
    "vue-tsc": ("vue-tsc", "vue-tsc", "", ""),
    "svelte-check": ("svelte-check", "svelte-check", "", ""),
    "tsd": ("tsd", "tsd", "", ""),
}
CHECK_FILES = " ".join([*filter(None, (row[2] for row in _TOOLS.values())), ".eslintignore .prettierignore"])
MAX_COMMANDS_OF_A_TOOL = 3
_CHECKING_SCRIPT = re.compile(r"(?!.*(?:fix|watch|write|staged))(?:pre|post)?(?:test|lint|check|type|tsc|format|fmt).*")
_REWRITES = re.compile(r" (?:--fix|--write|-w|--apply|--apply-unsafe|--unsafe|--cache|--watch)(?!\S)")


def _read_only(program: str, command: str) -> str:
    command = _REWRITES.sub("", command)
    if program == "prettier" and not re.search(r" (?:--check|-c|--list-different|-l)\b", command):
        return command.replace("prettier", "prettier --check", 1)
    return f"{command} --pretty false" if program.endswith("tsc") else command


def find_checks(project: Project, package: Package) -> Iterator[Check]:
    """`tsc` counts in a script even if it builds, since what it writes is thrown away."""
    scripts = sorted(filter(_CHECKING_SCRIPT.fullmatch, package.scripts), key=lambda name: "format" in name)
    commands = [re.sub(r"^(?:npx|bunx|pnpm exec) ", "", one) for name in scripts for one in package.commands(name)]
    above = {name for place in project.and_above() for name in Package(project.files, place.folder).dependencies}
    own_files = [path for path in project.paths() if "/" not in path]
    for program, (title, dependency, settings, usual) in _TOOLS.items():
        own = dict.fromkeys(_read_only(program, one) for one in commands if one.split()[0] == program)
        for number, command in enumerate(list(own)[:MAX_COMMANDS_OF_A_TOOL], 1):
            name = f"{title} {number}" if number > 1 else title
            yield Check(name, f"npx --no-install {command}", project.path("package.json"))
        source = next((one for one in own_files if is_among(settings, one)), "")
        is_usable = program != "tsc" or ("tsconfig.json" in project and "vue-tsc" not in above)
        if not own and usual and source and dependency in above and is_usable:
            yield Check(title, f"npx --no-install {_read_only(program, usual)}", project.path(source))
