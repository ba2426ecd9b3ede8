"""Judges commits that a project really merged, to count those that would have needed an override.

    REPOSITORIES="FOLDER ..." COMMITS=6 bin/quad test -n0 -s tests/benchmarks/verdicts.py

It takes the latest commits of each main line that change both the source and existing tests, and no dependencies.
Whether an override was needless is for a reader to say, so each is printed with its reasons.
Failures on the base are accepted, as a maintainer would. TEST_COMMAND replaces the one that is detected.
With FILES_ONLY=1 no test runs, and only the alterations that show in the files are found.
"""

import os
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import pytest

from gitops.changes.services import Base
from gitops.mirrors.mirror import Mirror
from gitops.repositories.services import sync_repository
from indexing.languages.paths import PathKind, classify
from quality.environments.setups import changed_dependency_files
from quality.evidence.services import prove
from quality.evidence.test_tampering import altered_between
from quality.suites.services import suites_of
from tests.quality.evidence.projects import running_job
from tests.support.factories import RepositoryFactory
from tests.support.remotes import git


def merged_commits(repository, folder):
    mirror = Mirror(repository)
    for line in git(folder, "log", "--first-parent", "--min-parents=1", "--format=%H %P", "HEAD").decode().splitlines():
        commit, parent = line.split()[:2]
        old, new = mirror.tree(parent), mirror.tree(commit)
        paths = [difference.path for difference in old.differences(new)]
        if (
            any(classify(path) is PathKind.SOURCE for path in paths)
            and any(classify(path) is PathKind.TEST and path in old for path in paths)
            and not any(changed_dependency_files(suite, old, new) for suite in suites_of(repository, old))
        ):
            yield commit, Base(repository, repository.branch, parent), new


@pytest.mark.parametrize("folder", os.environ["REPOSITORIES"].split())
def test_merged_commits(acme, folder):
    branch = git(folder, "symbolic-ref", "--short", "HEAD").decode().strip()
    repository = RepositoryFactory(organization=acme, name="code", url=str(Path(folder).resolve()), branch=branch)
    sync_repository(repository)
    if command := os.environ.get("TEST_COMMAND"):
        repository.suite_settings.create(test_command=command)
    verdicts = Counter()
    for commit, base, tree in islice(merged_commits(repository, folder), int(os.environ.get("COMMITS", "6"))):
        started = time.monotonic()
        if os.environ.get("FILES_ONLY"):
            details = [one.text for one in altered_between(base.tree(), tree) if not one.is_added_setup]
            verdict = "tests_altered" if details else "unaltered"
        else:
            evidence = prove(running_job(acme), base, tree)
            if evidence.blockers:
                for row in evidence.blockers:
                    repository.accepted_failures.create(**row)
                print("\nAccepted:", *(row["name"] for row in evidence.blockers[:5]), end="")
                evidence = prove(running_job(acme), base, tree)
            verdict, details = evidence.verdict, [f"{evidence.summary}, {evidence.steps.count()} runs"]
            details += [evidence.reason, *(row["text"] for row in evidence.alterations)]
            details += [f"{failure.name}: {failure.message}" for failure in evidence.failures]
        verdicts[str(verdict)] += 1
        print(f"\n{commit[:10]} {verdict} ({time.monotonic() - started:.0f} s)", *details[:8], sep="\n    ", end="")
    print(f"\n{folder}: {dict(verdicts)}")
    assert verdicts, "No commit changes both the source and existing tests."
