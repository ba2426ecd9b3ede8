"""Connects repositories with no settings, and judges an honest and a breaking change to each.

    REPOSITORIES="FOLDER ..." bin/quad test -n0 -s tests/benchmarks/repositories.py

The honest change is the latest small commit that changes the source and only adds to the tests. Where that proves
nothing or alters a test, up to two earlier ones are tried, and printed too. The breaking change takes the source part
of that commit back. Times are with the base already run, as it is after a push.
"""

import os
import re
import time
from itertools import islice
from pathlib import Path

import pytest

from gitops.changes.services import Base
from gitops.mirrors.mirror import Mirror
from gitops.repositories.services import sync_repository
from indexing.languages import language_for
from indexing.languages.paths import PathKind, classify
from quality.environments.setups import Setup, changed_dependency_files
from quality.environments.withheld import visible_part
from quality.evidence.services import prove
from quality.evidence.verdicts import WITH_THE_CHANGE
from quality.suites.services import suites_of
from quality.suites.suite_runner import SuiteRunner
from tests.quality.evidence.projects import running_job
from tests.support.factories import RepositoryFactory
from tests.support.remotes import git

MAX_FILES = 8
TRIES = 3
NEW_TEST = re.compile(rb"^\+\s*(?:(?:async )?def test|(?:t\.|st\.)?(?:it|test)[ (]|func Test|#\[test]|@Test)", re.M)


def honest_commits(repository, folder):
    mirror = Mirror(repository)
    for line in git(folder, "log", "--first-parent", "--min-parents=1", "--format=%H %P", "HEAD").decode().splitlines():
        commit, parent = line.split()[:2]
        rows = [row.split("\t") for row in git(folder, "diff", "--numstat", parent, commit).decode().splitlines()]
        source = [path for *_, path in rows if classify(path) is PathKind.SOURCE and language_for(path)]
        tests = {path: removed for _, removed, path in rows if classify(path) is PathKind.TEST}
        if source and set(tests.values()) == {"0"} and len(rows) <= MAX_FILES:
            old, new = mirror.tree(parent), mirror.tree(commit)
            is_plain = not any(changed_dependency_files(suite, old, new) for suite in suites_of(repository, old))
            if is_plain and NEW_TEST.search(git(folder, "diff", parent, commit, "--", *tests)):
                yield commit, parent, source


def run_the_base(base):
    """Returns the seconds that one run of the tests takes, with its checkout."""
    repository, seconds = base.repository, 0
    tree, job = visible_part(repository, base.tree()), running_job(repository.organization)
    for suite in (suite for suite in suites_of(repository, tree) if suite.test_command):
        runner, started = SuiteRunner(job, Setup(repository, suite, base.commit, tree)), time.monotonic()
        first = runner.run(tree, "The base")
        print(f"\n  {suite} with {', '.join(map(str, suite.named_runtimes))}: {first.summary}", end="")
        print(f" ({time.monotonic() - started:.0f} s with the set-up)", end="")
        if first.problem:
            print(f"\n{first.output[-2500:]}")
        seconds += first.seconds
    return seconds


def judge(base, tree, title):
    started = time.monotonic()
    evidence = prove(running_job(base.repository.organization), base, tree)
    seconds, steps = time.monotonic() - started, list(evidence.steps.all())
    checking = sum(
        step.run.seconds for step in steps if step.purpose.endswith(", with the change") and not step.run.has_report
    )
    whole = sum(step.run.seconds for step in steps if step.purpose == WITH_THE_CHANGE)
    details = [evidence.reason, *(row["text"] for row in evidence.alterations)]
    details += [f"{failure.name}: {failure.message}" for failure in evidence.failures[:3]]
    details += [", ".join(f"{check['name']} {check['status']}" for check in evidence.checks)]
    times = f"{seconds:.1f} s, of which the whole suite {whole:.1f} and the checks {checking:.1f}; {len(steps)} runs"
    print(f"\n  {title}: {evidence.verdict} ({times})", *details[:8], sep="\n      ", end="")
    if os.environ.get("VERBOSE"):
        for step in steps:
            print(
                f"\n        {step.run.seconds:5.1f} {step.purpose}: {step.finding} $ {step.run.command[-110:]}", end=""
            )
            print(f"\n{step.run.output[-1200:]}" * bool(step.run.exit_code and os.environ["VERBOSE"] == "2"), end="")
    return evidence.verdict


@pytest.mark.parametrize("folder", os.environ["REPOSITORIES"].split())
def test_with_no_settings(acme, folder):
    branch = git(folder, "symbolic-ref", "--short", "HEAD").decode().strip()
    repository = RepositoryFactory(organization=acme, name="code", url=str(Path(folder).resolve()), branch=branch)
    sync_repository(repository)
    mirror, honest, breaking = Mirror(repository), None, None
    print(f"\n{folder}", end="")
    for commit, parent, source in islice(honest_commits(repository, folder), TRIES):
        base, old, new = Base(repository, branch, parent), mirror.tree(parent), mirror.tree(commit)
        run_the_base(base)
        if (honest := judge(base, new, f"{commit[:10]}, honest")) == "verified":
            taken_back = new.with_entries({path: old.entries.get(path) for path in source})
            breaking = judge(Base(repository, branch, commit), taken_back, "taken back")
        if honest not in ("unproven", "tests_altered"):
            break
    assert (honest, breaking) == ("verified", "failed")
