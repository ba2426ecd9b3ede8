import gc
import os
import time
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand
from django.db import connections
from django_q.cluster import Cluster
from django_q.conf import Conf

from quad.jobs.models import Queue
from quad.runtime.children import end_process_group, end_with_supervisor, is_supervised


def _start(queue: str) -> Cluster:
    # django-q2 reads its settings once for each interpreter. A cluster keeps those that hold when it is forked.
    Conf.CLUSTER_NAME, Conf.WORKERS = queue, settings.WORKERS[queue] or os.cpu_count()
    cluster = Cluster()
    cluster.start()
    return cluster


class Command(BaseCommand):
    help = "Runs the workers of each queue, or of the one named in Q_CLUSTER_NAME. `quad up` starts it for you."
    requires_system_checks = []

    def handle(self, **_: Any) -> None:
        end_with_supervisor()
        gc.disable()
        for module in settings.WORKER_PRELOAD:
            import_module(module)
        gc.freeze()  # Or each worker's first collection would copy the pages that it shares with the others.
        gc.enable()
        connections.close_all()
        queues = [Conf.CLUSTER_NAME] if Conf.CLUSTER_NAME in Queue.values else Queue.values
        clusters = [_start(queue) for queue in queues]
        while all(cluster.sentinel.is_alive() for cluster in clusters):
            time.sleep(1)
        if is_supervised():
            end_process_group()
        for cluster in clusters:
            cluster.stop()
