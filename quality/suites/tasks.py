from datetime import timedelta
from pathlib import Path
from typing import Any

from django.utils import timezone

from gitops.changes import Base
from gitops.models import Repository
from gitops.tasks import repository_of
from quad.caches import is_older, prunes_caches
from quad.errors import Conflict
from quad.jobs.models import Job, Queue
from quad.jobs.registry import every, job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Membership
from quality.sandbox.files import remove
from quality.sandbox.rooms import scratch_folder
from quality.suites.models import SuiteRun
from quality.suites.running import Bench, visible_part
from quality.suites.services import suites_of
from quality.suites.setups import Setup, SetupFailed, setups_folder

KEPT_UNUSED = timedelta(days=14)


@job_kind("quality.check_setup", Queue.BATCH)
def check_setup(job: RunningJob) -> dict[str, Any]:
    repository = repository_of(job)
    tree = visible_part(repository, Base.head_of(repository).tree())
    runs = []
    for suite in suites_of(repository, tree):
        bench = Bench(job, Setup(repository, suite, tree), afresh=True)
        try:
            bench.prepare(afresh=True)
            runs.append(bench.run(tree, f"Running {suite} on {repository.branch}"))
        except SetupFailed as failure:
            runs.append(bench.record_setup_failure(failure))
        job.report(str(runs[-1]))
    return {"run_ids": [run.pk for run in runs]}


def start_setup_check(repository: Repository, actor: Membership) -> Job:
    if not repository.head_commit:
        raise Conflict(f"{repository.name} has not been fetched yet. Try again when it has.")
    subject = repository.job_subject
    return start_job(
        check_setup,
        by=actor,
        title="Check set-up",
        subject=subject,
        unique_key=f"check set-up {subject}",
        repository_id=repository.pk,
    )


def _remove_older(paths: list[Path], age: timedelta) -> None:
    for path in paths:
        if path.suffix != ".lock" and is_older(path, age):
            remove(path)


@prunes_caches
def remove_unused_setups() -> None:
    _remove_older(list(setups_folder().glob("*/*")), KEPT_UNUSED)
    _remove_older(list(scratch_folder().glob("*")), timedelta(days=1))  # Left by a worker that was killed.


@every(timedelta(hours=12))
def remove_unused_runs() -> None:
    SuiteRun.objects.filter(uses=None, created_at__lt=timezone.now() - KEPT_UNUSED).only("pk").delete()
