import os
import sys
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from quad.core.errors import QuadError

# A file's tests share their start-ups, so they stay in one process. tests/support/scheduling.py orders the files.
IN_PARALLEL = ("--numprocesses=auto", "--dist=loadfile", "--no-loadscope-reorder")


class Command(BaseCommand):
    help = "Runs the whole test suite on a scratch database. Arguments go to pytest."

    def run_from_argv(self, argv: list[str]) -> None:
        self.handle(*argv[2:])

    def handle(self, *arguments: str, **_: Any) -> None:
        checkout = settings.PACKAGE_FOLDER.parent
        if not (checkout / "tests" / "settings.py").exists():
            raise QuadError("The tests are not part of the installed package. Run bin/quad test in a checkout.")
        os.chdir(checkout)
        os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
        os.execv(sys.executable, [sys.executable, "-m", "pytest", *IN_PARALLEL, *arguments])
