"""Runs a django-q2 cluster for each queue."""

import os
import time
from collections.abc import Iterable

from django.conf import settings
from django_q.cluster import Cluster
from django_q.conf import Conf


def _start(queue: str) -> Cluster:
    # django-q2 reads its settings once for each interpreter. A cluster keeps those that hold when it is forked.
    Conf.CLUSTER_NAME, Conf.WORKERS = queue, settings.WORKERS[queue] or os.cpu_count()
    cluster = Cluster()
    cluster.start()
    return cluster


def run_clusters(queues: Iterable[str]) -> None:
    """Returns when one of them has ended."""
    clusters = [_start(queue) for queue in queues]
    while all(cluster.sentinel.is_alive() for cluster in clusters):
        time.sleep(1)
