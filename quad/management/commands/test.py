import os
import sys
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from quad.errors import QuadError


class Command(BaseCommand):
    help = "Runs the test suite on a scratch database. Arguments go to pytest."

    def run_from_argv(self, argv: list[str]) -> None:
        self.handle(*argv[2:])

    def handle(self, *arguments: str, **_: Any) -> None:
        checkout = settings.PACKAGE_FOLDER.parent
        if not (checkout / "tests" / "settings.py").exists():
            raise QuadError("The tests are not part of the installed package. Run bin/quad test in a checkout.")
        os.chdir(checkout)
        os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
        os.execv(
            sys.executable, [sys.executable, "-m", "pytest", *(arguments or ["--numprocesses=auto", "--dist=loadfile"])]
        )
