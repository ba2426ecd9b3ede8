from typing import Any

from django.core.management import BaseCommand

from quad.management.supervisor import Supervisor
from quad.runtime.progress import console


class Command(BaseCommand):
    help = "Runs the workers of both queues with no web server, until Ctrl-C."
    requires_system_checks = []

    def handle(self, **_: Any) -> None:
        Supervisor().run(when_ready=lambda: console.print("QUAD's workers are running. Ctrl-C stops them."))
