import json
import re
import tomllib
from collections.abc import Callable

from indexing.manifests.manifest import DEVELOPING, RUNNING, Declared, Manifest, matches, pick, table, versions

_NPM_GROUPS = {
    "engines": "",
    "dependencies": RUNNING,
    "require": RUNNING,
    "peerDependencies": "Peer",
    "optionalDependencies": "Optional",
    "devDependencies": DEVELOPING,
    "require-dev": DEVELOPING,
}
_NPM_INSTALL_SETTINGS = (
    "dependencies devDependencies optionalDependencies peerDependencies overrides resolutions workspaces pnpm "
    "packageManager engines.node volta scripts.preinstall scripts.install scripts.postinstall scripts.prepare"
)
_USUAL_SCRIPTS = ("build", "test", "lint", "typecheck", "dev", "start")
_CARGO_GROUPS = {"dependencies": RUNNING, "workspace.dependencies": "Shared", "dev-dependencies": DEVELOPING}


def package_json(text: str) -> Manifest:
    """composer.json has the same shape."""
    data = json.loads(text)
    scripts = {name: command for name, command in table(data, "scripts").items() if isinstance(command, str)}
    declared = [each for place, group in _NPM_GROUPS.items() for each in versions(data, place, group)]
    declared += [Declared(name, scripts[name], is_script=True) for name in scripts if name in _USUAL_SCRIPTS]
    called = " ".join(command for name, command in scripts.items() if "test" in name).split()
    used = {name: scripts[name] for name in scripts if re.fullmatch("(pre|post)?test.*", name) or name in called}
    return Manifest(
        declared,
        pick(data, _NPM_INSTALL_SETTINGS),
        pick(data, "jest vitest mocha ava tap babel") | used,
        pick(data, "eslintConfig eslintIgnore prettier xo standard stylelint"),
    )


def cargo(text: str) -> Manifest:
    data = tomllib.loads(text)
    return Manifest(
        [each for place, group in _CARGO_GROUPS.items() for each in versions(data, place, group)],
        pick(data, "dependencies dev-dependencies build-dependencies target patch workspace"),
        pick(data, "lib test profile features.default package.autotests"),
        pick(data, "lints workspace.lints"),
    )


def _by_pattern(pattern: str) -> Callable[[str], Manifest]:
    return lambda text: Manifest(list(matches(pattern, text)), text)


go_mod = _by_pattern(r"^(?:require |\t)?(go|[\w-]+\.[\w./-]+) v?(\d\S*)\s*$")
gemfile = _by_pattern(r"""^[ \t]*gem ["']([\w-]+)["'](?:, *["']([^"']+))?""")
csproj = _by_pattern(r'<PackageReference Include="([^"]+)"(?: Version="([^"]+)")?')
