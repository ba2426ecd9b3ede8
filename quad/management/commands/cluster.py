import gc
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connections
from django_q.cluster import Cluster
from django_q.conf import Conf

from quad.jobs.models import Queue
from quad.runtime.children import end_with_supervisor


class Command(BaseCommand):
    help = "Runs the workers of the queue named in Q_CLUSTER_NAME. `quad up` starts both queues for you."
    requires_system_checks = []

    def handle(self, **_: Any) -> None:
        if Conf.CLUSTER_NAME not in Queue.values:
            raise CommandError(f"Set Q_CLUSTER_NAME to {' or '.join(Queue.values)}.")
        end_with_supervisor()
        gc.disable()
        for module in settings.WORKER_PRELOAD:
            import_module(module)
        gc.freeze()  # Or each worker's first collection would copy the pages that it shares with the others.
        gc.enable()
        connections.close_all()
        cluster = Cluster()
        cluster.start()
        cluster.sentinel.join()
