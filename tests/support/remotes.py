"""Real git repositories for QUAD to connect to."""

import os
import subprocess

BUG = "    return 0 if total > FREE_FROM else FLAT_RATE"
FIX = "    return 0 if total >= FREE_FROM else FLAT_RATE"
SHOP = {
    "README.md": "# Shop\n",
    "shop/__init__.py": "",
    "shop/shipping.py": f"FREE_FROM = 50\nFLAT_RATE = 5\n\n\ndef shipping_cost(total):\n{BUG}\n",
    "shop/tax.py": "RATE = 0.2\n\n\ndef with_tax(price):\n    return price * (1 + RATE)\n",
}


def git(folder, *arguments):
    identity = ["-c", "user.name=Colleague", "-c", "user.email=colleague@example.com"]
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    done = subprocess.run(["git", *identity, "-C", folder, *arguments], capture_output=True, env=env, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Remote:
    """A bare repository, and a colleague's clone of it. Files are text or bytes; None deletes one."""

    def __init__(self, folder, files=None, executable=()):
        self.bare, self.clone = folder / "remote.git", folder / "clone"
        self.url = str(self.bare)
        for path, options in ((self.bare, ["--bare"]), (self.clone, [])):
            path.mkdir(parents=True)
            git(path, "init", "--quiet", "--initial-branch=main", "--template=", *options)
        if files:
            self.commit(files, "Start", executable=executable)

    def git(self, *arguments):
        return git(self.bare, *arguments).decode().strip()

    def branches(self):
        return dict(row.split() for row in self.git("branch", "--format=%(refname:short) %(objectname)").splitlines())

    def read(self, path, branch="main"):
        return git(self.bare, "show", f"{branch}:{path}")

    def commit(self, files, message="Change something", branch="main", executable=()):
        """Push a commit to the branch, which starts from main if it is new. Return the commit."""
        if existing := self.branches():
            git(self.clone, "fetch", "--quiet", self.url, branch if branch in existing else "main")
            git(self.clone, "checkout", "--quiet", "--force", "--detach", "FETCH_HEAD")
        for path, content in files.items():
            file = self.clone / path
            if content is None:
                file.unlink()
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)
            if path in executable:
                file.chmod(0o755)
        git(self.clone, "add", "--all", "--force")
        git(self.clone, "commit", "--quiet", "--allow-empty", "--message", message)
        git(self.clone, "push", "--quiet", self.url, f"HEAD:refs/heads/{branch}")
        return git(self.clone, "rev-parse", "HEAD").decode().strip()

    def set_hook(self, name, script):
        hook = self.bare / "hooks" / name
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\n{script}\n")
        hook.chmod(0o755)
