"""The base is run before anyone asks, and long runs leave a worker free."""

import pytest
from filelock import FileLock

from gitops.repositories.services import sync_repository
from quad.jobs.running import Postponed
from quad.models import Job
from quality.suites.services import configure_suites
from tests.quality.evidence.projects import Project
from tests.support.jobs import run_jobs
from tests.support.remotes import Remote

SUITE = {"test_command": "cat price", "check_commands": ["grep five price"]}


def test_the_base_runs_on_connecting_and_when_the_branch_moves(connect, settings, tmp_path):
    settings.PREPARE_TESTS = True
    remote = Remote(tmp_path / "shop", {"price": "five\n"})
    repository = connect(remote)
    configure_suites(repository, [SUITE])
    run_jobs()
    assert [(run.command, run.exit_code) for run in repository.suite_runs.all()] == [
        ("grep five price", 0),
        ("cat price", 0),
    ]
    remote.commit({"price": "six\n"})
    sync_repository(repository)
    run_jobs()
    assert [(run.output, run.exit_code) for run in repository.suite_runs.all()[:2]] == [("", 1), ("six\n", 0)]
    assert Job.objects.filter(kind="quality.prepare_tests", state="done").count() == 2


def test_a_long_run_never_takes_the_last_worker_and_a_short_one_does_not_wait(connect, settings):
    settings.WORKERS = {"batch": 2}
    project = Project(connect, {"price": "five\n"}, suites=[{"test_command": "cat price"}])
    with FileLock(settings.CACHE_FOLDER / "long-run-0.lock"):
        assert project.prove({"price": "six\n"}).verdict == "unproven"
        project.repository.suite_runs.update(seconds=600)
        with pytest.raises(Postponed):
            project.prove({"price": "seven\n"})
    assert project.prove({"price": "seven\n"}).verdict == "unproven"
