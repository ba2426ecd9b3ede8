from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.dispatch import receiver
from django.utils import timezone

from gitops.changes.services import Base
from gitops.models import Repository
from gitops.repositories.jobs import repository_of
from gitops.signals import branch_moved
from quad.core.caches import is_older, prunes_caches
from quad.core.errors import Conflict
from quad.jobs.models import Job, Queue
from quad.jobs.registry import JobKind, every, job_kind
from quad.jobs.running import Postponed, RunningJob
from quad.jobs.services import start_job
from quad.models import Membership, Organization
from quality.environments.setups import Setup, SetupFailed, setups_folder
from quality.environments.withheld import visible_part
from quality.sandbox.files import remove
from quality.sandbox.sandbox import scratch_folder
from quality.sandbox.toolchains import toolchains_folder
from quality.suites.long_runs import turn_for_a_long_run
from quality.suites.models import SuiteRun
from quality.suites.services import suites_of
from quality.suites.suite_runner import SuiteRunner

KEPT_UNUSED = timedelta(days=14)


def _run_the_base(job: RunningJob, *, afresh: bool) -> dict[str, Any]:
    repository = repository_of(job)
    tree, runs = visible_part(repository, Base.head_of(repository).tree()), []
    with turn_for_a_long_run(job):
        for suite in suites_of(repository, tree):
            suite_runner = SuiteRunner(job, Setup(repository, suite, repository.head_commit, tree), afresh)
            try:
                suite_runner.prepare(afresh=afresh)
            except SetupFailed as failure:
                runs.append((str(suite), suite_runner.record_setup_failure(failure)))
                continue
            if suite.test_command:
                runs.append((str(suite), suite_runner.run(tree, f"Running {suite} on {repository.branch}")))
            runs += [(one.title, suite_runner.check(tree, f"Checking: {one.title}", one)) for one in suite.checks]
    return {
        "commit": repository.head_commit,
        "run_ids": [run.pk for _, run in runs],
        "titles": [one for one, _ in runs],
    }


@job_kind("quality.check_setup", Queue.BATCH)
def check_setup(job: RunningJob) -> dict[str, Any]:
    return _run_the_base(job, afresh=True)


@job_kind("quality.prepare_tests", Queue.BATCH)
def prepare_tests(job: RunningJob) -> dict[str, Any]:
    """Builds the environments and runs the base, so that the first change waits for neither."""
    result = _run_the_base(job, afresh=False)
    if Repository.objects.filter(pk=job.arguments["repository_id"]).exclude(head_commit=result["commit"]).exists():
        raise Postponed(0)  # The branch has moved meanwhile, and that started no second job.
    return result


def _start(kind: JobKind, title: str, repository: Repository, by: Membership | Organization) -> Job:
    subject = repository.job_subject
    key = f"{title.lower()} {subject}"
    return start_job(kind, by=by, title=title, subject=subject, unique_key=key, repository_id=repository.pk)


def start_setup_check(repository: Repository, actor: Membership) -> Job:
    repository.require_active()
    if not repository.head_commit:
        raise Conflict(f"{repository.name} has not been fetched yet. Try again when it has.")
    return _start(check_setup, "Check set-up", repository, actor)


@receiver(branch_moved)
def prepare_the_new_head(repository: Repository, branch: str, **_: Any) -> None:
    if branch == repository.branch and settings.PREPARE_TESTS:
        _start(prepare_tests, "Prepare the tests", repository, repository.organization)


def _remove_older(paths: list[Path], age: timedelta) -> None:
    for path in paths:
        if path.suffix != ".lock" and is_older(path, age):
            remove(path)


@prunes_caches
def remove_unused_setups() -> None:
    _remove_older([*setups_folder().glob("*/*"), *toolchains_folder().glob("*")], KEPT_UNUSED)
    _remove_older(list(scratch_folder().glob("*")), timedelta(days=1))  # Left by a worker that was killed.


@every(timedelta(hours=12))
def remove_unused_runs() -> None:
    SuiteRun.objects.filter(uses=None, created_at__lt=timezone.now() - KEPT_UNUSED).only("pk").delete()
