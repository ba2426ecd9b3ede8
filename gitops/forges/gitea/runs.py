"""Pieces a run together from its tasks, for an account that may not list runs: only a repository's owners may.

A task is a job that a runner has taken. It names its run by number, and the calls for a run and its logs need its id.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from itertools import product
from math import prod
from typing import Any

import yaml
from django.utils import timezone
from pydantic import AwareDatetime

from gitops.forges.github_like.schemas import outcome_of
from gitops.forges.hosted.schemas import CommitId, Named, Number, Text, link
from gitops.forges.values import ForgeRun
from gitops.models import Outcome, Progress

BY_NUMBER = 2**62  # Added to a run's number, so that it is never taken for an id.
NEXT_JOB_STARTS_WITHIN = timedelta(minutes=15)
MAX_JOBS = 256


class Task(Named):
    run_number: Number
    workflow_id: Text
    event: Text
    head_branch: Text
    head_sha: CommitId
    status: Text
    url: Text
    updated_at: AwareDatetime


def _count_combinations(job: Mapping[str, Any]) -> int:
    """Gitea expands a matrix when the run is made, so the file alone decides."""
    matrix = dict((job.get("strategy") or {}).get("matrix") or {})
    included, excluded = matrix.pop("include", []), matrix.pop("exclude", [])
    if not all(isinstance(values, list) for values in matrix.values()) or prod(map(len, matrix.values())) > MAX_JOBS:
        raise ValueError("It is an expression, or too large.")

    def fits(entry: Mapping[str, Any], combination: Mapping[str, Any]) -> bool:
        return all(combination.get(key, value) == value for key, value in entry.items())

    every = [dict(zip(matrix, values, strict=True)) for values in product(*matrix.values())] if matrix else []
    kept = [one for one in every if not any(fits(entry, one) for entry in excluded)]
    return max(1, len(kept) + sum(not any(fits(entry, one) for one in kept) for entry in included))


def _may_be_named(job: Mapping[str, Any], key: str, name: str) -> bool:
    start, expression, _ = str(job.get("name", key)).partition("${{")
    return name.startswith(start) if expression else name == start or name.startswith(f"{start} (")


def count_tasks(workflow: bytes, skipped_names: Collection[str]) -> int | None:
    """How many a whole run has, if the file tells. A job gets none if it has no `if` and needs one that was skipped."""
    try:
        jobs = yaml.safe_load(workflow)["jobs"]
        matches = ([key for key, job in jobs.items() if _may_be_named(job, key, name)] for name in skipped_names)
        skipped = {keys[0] for keys in matches if len(keys) == 1}
        needs = {key: job.get("needs", []) for key, job in jobs.items() if "if" not in job}
        needs = {key: {names} if isinstance(names, str) else set(names) for key, names in needs.items()}
        never_started: set[str] = set()
        while more := {key for key, names in needs.items() if names & (skipped | never_started)} - never_started:
            never_started |= more
        return sum(_count_combinations(job) for key, job in jobs.items() if key not in never_started)
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, RecursionError):
        return None


def run_from(tasks: Sequence[Task], workflow: bytes) -> ForgeRun:
    """The tasks are one run's, newest first. A job that has none may be skipped, or may still be waiting."""
    outcomes = {task.name: outcome_of(task.status) for task in reversed(tasks)}
    skipped = [name for name, one in outcomes.items() if one == Outcome.SKIPPED]
    if decisive := [one for one in (Outcome.PENDING, Outcome.FAILED, Outcome.CANCELLED) if one in outcomes.values()]:
        outcome: Outcome = decisive[0]
    elif len(outcomes) == count_tasks(workflow, skipped):
        outcome = Outcome.SKIPPED if len(skipped) == len(outcomes) else Outcome.PASSED
    else:
        quiet_for = timezone.now() - max(task.updated_at for task in tasks)
        outcome = Outcome.UNKNOWN if quiet_for > NEXT_JOB_STARTS_WITHIN else Outcome.PENDING
    return ForgeRun(BY_NUMBER + tasks[0].run_number, link(tasks[0].url), tasks[0].head_sha, outcome, Progress.RUNNING)
