"""Installs the pre-commit hook that logs what is staged. It is plain sh, so committing never waits for QUAD."""

import os
import re
import shlex
from importlib import resources
from pathlib import Path

from quad.core.errors import Conflict
from quality.ai_folder.sources import Folder

SCRIPT = "quad-session-log"
KEPT = "pre-commit.before-quad"

_SHELL = re.compile(rb"#!.*\b(?:ba|da|z|k)?sh\b.*\n")
_RUN_THE_KEPT_HOOK = f'kept="$(dirname "$0")/{KEPT}"\nif [ -x "$kept" ]; then exec "$kept" "$@"; fi\n'.encode()


def _places(folder: Folder) -> tuple[Path, Path]:
    """The hook, and the script that it calls."""
    questions = (("--show-toplevel",), ("--git-common-dir",), ("--git-path", "hooks"))
    answers = [folder.git_answer("rev-parse", "--path-format=absolute", *question) for question in questions]
    if not all(answers):
        raise Conflict(f"{folder.path} is not in a git repository, so it can have no hook. Run git init first.")
    top, git_folder, hooks = map(Path, answers)
    if not (hooks.is_relative_to(top) or hooks.is_relative_to(git_folder)):
        raise Conflict(f"core.hooksPath is {hooks}, which other repositories may share, so no hook was installed.")
    return hooks / "pre-commit", git_folder / SCRIPT


def install_hook(folder: Folder) -> bool:
    """Whether it was new. An existing hook goes on working, and can still refuse a commit."""
    hook, script = _places(folder)
    script.write_bytes((resources.files("quality.ai_folder.templates") / "session-log.sh").read_bytes())
    call = f'sh "$(git rev-parse --git-common-dir)/{SCRIPT}" {shlex.quote(folder.prefix)} >/dev/null 2>&1 || true\n'
    line, existing = os.fsencode(call), hook.read_bytes() if hook.is_file() else b""
    if line in existing:
        return False
    # A shell script stays in its place, since hook managers go by its name and its folder. The line comes first,
    # because such a script may end in exit or exec.
    if (shebang := _SHELL.match(existing)) and os.access(hook, os.X_OK) and not hook.is_symlink():
        hook.write_bytes(shebang[0] + line + existing[shebang.end() :])
        return True
    content = b"#!/bin/sh\n" + line
    if os.path.lexists(hook):
        if os.path.lexists(hook.with_name(KEPT)):
            raise Conflict(f"{hook.with_name(KEPT)} is in the way of keeping the present hook. Move it away.")
        hook.rename(hook.with_name(KEPT))
        content += _RUN_THE_KEPT_HOOK
    hook.parent.mkdir(parents=True, exist_ok=True)
    hook.write_bytes(content)
    hook.chmod(0o755)
    return True
