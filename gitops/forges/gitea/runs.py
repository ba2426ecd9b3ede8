"""Pieces a run together from its tasks, for an account that may not list runs: only a repository's owners may.

A task is a job that a runner has taken. It names its run by number, and the calls for a run and its logs need its id.
"""

from collections.abc import Sequence
from datetime import timedelta

import yaml
from django.utils import timezone
from pydantic import AwareDatetime

from gitops.forges.github_like.schemas import outcome_of
from gitops.forges.hosted.schemas import CommitId, Named, Number, Text, link
from gitops.forges.values import ForgeRun
from gitops.models import Outcome, Progress

BY_NUMBER = 2**62  # Added to a run's number, so that it is never taken for an id.
NEXT_JOB_STARTS_WITHIN = timedelta(minutes=15)


class Task(Named):
    run_number: Number
    workflow_id: Text
    event: Text
    head_branch: Text
    head_sha: CommitId
    status: Text
    url: Text
    updated_at: AwareDatetime


def count_jobs(workflow: bytes) -> int | None:
    """None if a matrix decides."""
    try:
        jobs = yaml.safe_load(workflow)["jobs"].values()
        return None if any("strategy" in job for job in jobs) else len(jobs)
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, RecursionError):
        return None


def run_from(tasks: Sequence[Task], job_count: int | None) -> ForgeRun:
    """The tasks are one run's, newest first. A job that has none may be skipped, or may still be waiting."""
    outcomes = [outcome_of(task.status) for task in {task.name: task for task in reversed(tasks)}.values()]
    if decisive := [one for one in (Outcome.PENDING, Outcome.FAILED, Outcome.CANCELLED) if one in outcomes]:
        outcome: Outcome = decisive[0]
    elif len(outcomes) == job_count:
        outcome = Outcome.PASSED
    else:
        quiet_for = timezone.now() - max(task.updated_at for task in tasks)
        outcome = Outcome.UNKNOWN if quiet_for > NEXT_JOB_STARTS_WITHIN else Outcome.PENDING
    return ForgeRun(BY_NUMBER + tasks[0].run_number, link(tasks[0].url), tasks[0].head_sha, outcome, Progress.RUNNING)
