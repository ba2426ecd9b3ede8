"""The processor time of short commands, with their child processes: python -m tests.benchmarks.commands"""

import os
from statistics import median

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.support.instance import Instance

RUNS = 5


def cpu_seconds(quad, *arguments):
    before = os.times()
    quad.output(*arguments)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def main():
    quad = Instance()
    (quad.folder / "acme.toml").write_text(
        'organization = "acme"\n[[members]]\nemail = "a@example.com"\nrole = "admin"'
    )
    (quad.folder / "a.py").write_text("if a and a:\n    b()\n")
    quad.output("configure", "acme.toml")
    for command in ("simplify --help", "simplify a.py", "workspace --help", "token a@example.com"):
        print(f"{command}: {median(cpu_seconds(quad, *command.split()) for _ in range(RUNS)):.2f} s")


if __name__ == "__main__":
    main()
