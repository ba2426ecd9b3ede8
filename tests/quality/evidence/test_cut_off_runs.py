"""A run that did not finish proves nothing."""

import pytest

from quality.evidence.run_comparison import failing_in
from quality.evidence.verification import VerificationContext
from quality.runners.results import Case, Results, Status
from tests.quality.evidence.projects import Project, running_job


@pytest.mark.parametrize(
    ("exit_code", "problem", "is_proof"),
    [
        (1, "the run ended with exit code 1 and no report", True),
        (0, "the run ended with exit code 0 and no report", False),
        (137, "the run ended with exit code 137 and no report", False),
        (1, "the report cannot be read: no element found", False),
        (None, "the run was cut off because it took more than 2 s", False),
    ],
)
def test_only_a_failure_to_build_stands_for_the_missing_tests(exit_code, problem, is_proof):
    case = Case("AlgoTest.sorts", "sorts", Status.PASSED)
    assert (
        failing_in(Results(exit_code, problem=problem, is_report_missing="no report" in problem), [case])
        == [case] * is_proof
    )


def test_a_cut_off_run_is_repeated_by_a_later_job_but_not_by_its_own(connect):
    suite = {"setup_command": "true", "test_command": "sleep 99", "timeout_s": 1}
    project = Project(connect, {"a.txt": "a\n"}, name="cut-off", suites=[suite])

    def run(job):
        ctx = VerificationContext(job, project.base, project.base.tree())
        return ctx.suite_runner(ctx.suites[0], ctx.tree).run(ctx.tree, "Running")

    first = run(project.job)
    assert first.exit_code is None
    assert run(project.job) == first
    assert run(running_job(project.repository.organization)) != first
