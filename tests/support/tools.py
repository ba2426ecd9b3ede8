"""Installs the programs that tests need and the machine lacks. `python -m tests.support.tools` rewrites the locks.

PYTEST_DONT_REWRITE, because conftest.py imports it before it is loaded as a plugin.
"""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

from quad.core.home import is_root
from quad.runtime.conda import Tool, ensure_installed, write_lock


class ToolForTests(Tool):
    @property
    def lock_file(self):
        return Path(__file__).with_name("locks") / f"{self.name}-linux-64.json"


GITEA = ToolForTests("gitea", "Gitea", ("gitea",))
TOOLCHAINS = {
    "npm": ToolForTests("node", "Node.js", ("nodejs=22",)),
    "go": ToolForTests("go", "Go", ("go-nocgo",)),
    "cargo": ToolForTests("rust", "Rust", ("rust",)),
    "javac": ToolForTests("java", "Java", ("openjdk=17",)),
}
CHROMIUMS = ("chromium", "chromium-browser", "google-chrome")
MAVEN_JARS = ("junit4", "libmaven-compiler-plugin-java", "libmaven-resources-plugin-java", "libsurefire-java")
DEBIAN_PROGRAMS = {"g++": "g++", "make": "make", "javac": "default-jdk-headless", "mvn": "maven"}


def tools_folder():
    """It outlasts the run. Under root it lies outside the home folder, which Gitea's user may not enter."""
    cache = Path("/var/cache") if is_root() else Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    (cache / "quad-tests").mkdir(parents=True, exist_ok=True)
    return cache / "quad-tests"


def chromium_on_path():
    return next(filter(None, map(shutil.which, CHROMIUMS)), None)


def _is_installed(package):
    status = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
    return subprocess.run(status, capture_output=True, text=True, check=False).stdout == "installed"


def install_from_debian(*packages):
    """Only root can. Without them, a test is skipped with its reason, and Playwright fetches a Chromium of its own."""
    if not (is_root() and shutil.which("apt-get")):
        return
    with (tools_folder() / "apt.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if missing := [package for package in packages if not _is_installed(package)]:
            apt = ["apt-get", "-qq", "--yes", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=600"]
            env = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
            subprocess.run([*apt, "update"], env=env, check=False)  # One dead source is no reason to stop.
            subprocess.run([*apt, "install", *missing], env=env, stdout=subprocess.DEVNULL, check=True)


def install_what_is_missing():
    programs = [package for program, package in DEBIAN_PROGRAMS.items() if not shutil.which(program)]
    install_from_debian(*programs, *MAVEN_JARS, *([] if chromium_on_path() else ["chromium"]))
    for program, tool in TOOLCHAINS.items():
        if not shutil.which(program):
            ensure_installed(tool, tools_folder())


def pytest_configure(config):
    """A run of one file uses what is there, so that it never waits for a compiler that it does not need."""
    if config.getoption("numprocesses", None):
        install_what_is_missing()
    for program, tool in TOOLCHAINS.items():
        if not shutil.which(program) and (tools_folder() / tool.name / "installed").exists():
            os.environ["PATH"] += f"{os.pathsep}{tools_folder() / tool.name / 'bin'}"


if __name__ == "__main__":
    for locked in (GITEA, *TOOLCHAINS.values()):
        write_lock(locked)
