"""Runs the tests on what merging a pull request would give."""

from quad.core.locks import exclusive
from quad.jobs.running import RunningJob
from quality.evidence.verification import VerificationContext, judge
from quality.review.models import JudgedMerge
from quality.review.pull_requests.jobs import subject_of
from quality.review.pull_requests.merge_state import MergeState, merge_state_of


def remember(merge_state: MergeState, *, is_asked: bool = False) -> None:
    pull_request = merge_state.pull_request
    fields = {"head_commit": pull_request.head_commit, "base_commit": merge_state.base.commit}
    JudgedMerge.objects.update_or_create(
        pull_request=pull_request, defaults=fields | {"is_asked": is_asked or merge_state.is_asked}
    )


def judge_result(job: RunningJob, merge_state: MergeState, *, is_asked: bool = False) -> None:
    """Of a merge and a verdict's job that want the same result, one runs the tests and the other waits for it."""
    pull_request, afresh = merge_state.pull_request, is_asked and merge_state.is_tested
    with exclusive(f"test {subject_of(pull_request)}"):
        merge_state = merge_state_of(pull_request)
        if merge_state.result is None:
            return
        if afresh or not merge_state.is_tested:
            if merge_state.has_base_moved:
                job.report(f"Testing it merged with {merge_state.base.branch} at {merge_state.base.commit[:10]}")
            renamed: dict[str, str] = {}
            approved = [one.change.tree for one in merge_state.approvals]
            for evidence in pull_request.repository.evidence.filter(tree__in=approved):
                renamed |= evidence.renamed
            ctx = VerificationContext(job, merge_state.base, merge_state.result, afresh=afresh, built_on=approved)
            job.report(str(judge(ctx, quick=False, renamed=renamed)))
        remember(merge_state, is_asked=is_asked)
