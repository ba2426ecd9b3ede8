"""Which Node.js and which package manager a package asks for, and how that installs its lock file."""

import re
from dataclasses import dataclass

from indexing.manifests import dig
from quality.runners.ci.workflows import text_of
from quality.runners.javascript.scripts import Package
from quality.runners.programs import VERSION, Channel, Program, Runtime, register_programs
from quality.runners.project import Project
from quality.runners.suite import Check
from quality.runners.versions import find_runtime

NODE_RUNTIME = Program("node", "node|npx|npm", package="nodejs", default="22", aliases=("nodejs",))
NPM = Program("npm", "(?!)", Channel.NPM, needs=("node",))  # Node.js brings one.
PNPM, YARN = (Program(name, channel=Channel.NPM, needs=("node",)) for name in ("pnpm", "yarn"))
BUN = Program("bun", "bunx?", Channel.NPM, needs=("node",))
register_programs(NODE_RUNTIME, NPM, PNPM, YARN, BUN)

_MANAGERS = {
    "pnpm-lock.yaml": PNPM,
    "yarn.lock": YARN,
    "bun.lock": BUN,
    "bun.lockb": BUN,
    "package-lock.json": NPM,
    "npm-shrinkwrap.json": NPM,
}
# The release that writes each version of the lock file's format.
_PNPM_RELEASES = {"5.3": "6", "5.4": "7", "6.0": "8", "6.1": "8", "9.0": "10"}
_YARN_RELEASES = {"4": "2", "5": "3", "6": "3"}
# To install from the lock file, and to check with no network that it is in step.
_COMMANDS = {
    "npm": ("npm ci || npm install", "npm ci --dry-run --offline --ignore-scripts"),
    "pnpm": (
        "pnpm install --frozen-lockfile || pnpm install --no-frozen-lockfile",
        "pnpm install --frozen-lockfile --lockfile-only --offline --ignore-scripts",
    ),
    "yarn": (
        "yarn install --frozen-lockfile || yarn install",
        "yarn install --frozen-lockfile --offline --ignore-scripts",
    ),
    "berry": (
        "yarn install --immutable || yarn install --no-immutable",
        "YARN_ENABLE_NETWORK=false yarn install --immutable --mode=skip-build",
    ),
    "bun": ("bun install --frozen-lockfile || bun install", "bun install --frozen-lockfile --dry-run --ignore-scripts"),
}


@dataclass(frozen=True)
class Install:
    command: str
    tools: tuple[Runtime, ...] = ()
    checks: tuple[Check, ...] = ()
    lock_file: str = ""
    variables: tuple[tuple[str, str], ...] = ()


def node_of(project: Project) -> Runtime:
    places = [(Package(project.files, one.folder).data, one.path("package.json")) for one in project.and_above()]
    pins = [(text_of(dig(data, "volta.node")), path) for data, path in places]
    ranges = ((text_of(dig(data, "engines.node")), path) for data, path in places)
    return find_runtime(project, NODE_RUNTIME, pins, next((found for found in ranges if found[0]), ("", "")))


def _named_manager(project: Project) -> Runtime | None:
    for place in project.and_above():
        named = text_of(dig(Package(project.files, place.folder).data, "packageManager"))
        if found := re.match(rf"(npm|pnpm|yarn|bun)@({VERSION})", named):
            return Runtime(found[1], found[2], place.path("package.json"))
    return None


def _manager_for(root: Project, lock: str) -> Runtime:
    program, text = _MANAGERS[lock], root.text(lock)[:2000]
    if program is YARN:
        bundled = re.findall(rf"yarnPath:.*yarn-({VERSION})", root.text(".yarnrc.yml"))
        berry = re.search(r"__metadata:\s+version: (\d+)", text)
        return Runtime(
            "yarn", next(iter(bundled), _YARN_RELEASES.get(berry[1], "4") if berry else "1"), root.path(lock)
        )
    found, written = find_runtime(root, program), re.search(r"lockfileVersion: '?([\d.]+)", text)
    if program is PNPM and written and not found.version:
        return Runtime("pnpm", _PNPM_RELEASES.get(written[1], ""), root.path(lock))
    return found


def find_install(project: Project) -> Install:
    """A lock file that is out of step is a finding of its own, so the install goes on without it."""
    named = _named_manager(project)
    root, lock = project.nearest(*(name for name, one in _MANAGERS.items() if not named or one.name == named.name))
    manager = named or (_manager_for(root, lock) if lock else Runtime("npm"))
    tools = () if manager == Runtime("npm") else (manager,)
    kind = "berry" if manager.name == "yarn" and manager.version.split(".")[0] != "1" else manager.name
    # Plug'n'Play would hide the packages from every program that Yarn does not start.
    variables = (("YARN_NODE_LINKER", "node-modules"),) * (kind == "berry")
    if not lock:
        return Install(_COMMANDS[kind][0].rpartition(" || ")[2], tools, variables=variables)
    command, check = _COMMANDS[kind]
    up = "../" * (len(list(project.and_above())) - len(list(root.and_above())))
    start = f"cd {up[:-1]} && " if up and Package(project.files, root.folder).is_workspace else ""
    if up and not start:  # A package of its own, below another's lock file.
        return Install(command.rpartition(" || ")[2], tools, variables=variables)
    in_step = Check("Lock file", start + check, root.path(lock), f"package.json pnpm-workspace.yaml {lock}")
    return Install(f"{start}{{ {command}; }}" if start else command, tools, (in_step,), root.path(lock), variables)
