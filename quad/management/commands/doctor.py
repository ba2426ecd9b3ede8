from typing import Any

from django.core.management import BaseCommand

from quad.core.errors import QuadError
from quad.core.health import Health
from quad.management.checks import run_checks


class Command(BaseCommand):
    help = "Check the installation, and say how to put right what is wrong."

    def handle(self, **options: Any) -> None:
        styles = {Health.OK: self.style.SUCCESS, Health.WARNING: self.style.WARNING, Health.PROBLEM: self.style.ERROR}
        problems = []
        for name, finding in run_checks():
            self.stdout.write(f"{styles[finding.health](finding.health.ljust(8))} {name}: {finding.text}")
            if finding.remedy:
                self.stdout.write(f"{'':8} {finding.remedy}")
            if finding.health is Health.PROBLEM:
                problems.append(name)
        if problems:
            raise QuadError(f"These checks failed: {', '.join(problems)}.")
