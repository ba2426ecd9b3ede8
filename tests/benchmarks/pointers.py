"""How often search points at the files that a merged commit changed, from its message and the code before it.

    REPOSITORIES="FOLDER ..." COMMITS=60 bin/quad test -n0 -s tests/benchmarks/pointers.py

It takes the latest commits that change a test and one to three existing source files. A prefix such as `fix(parser):`
is taken off the message, since it names the folder.
"""

import os
import re
import time
from itertools import islice
from pathlib import Path
from statistics import fmean, median

import pytest

from gitops.mirrors.mirror import Mirror
from gitops.repositories.services import sync_repository
from indexing.languages import language_for
from indexing.languages.paths import PathKind, classify, is_test
from indexing.retrieval.queries import read_query
from indexing.retrieval.ranking import rank
from indexing.store.services import update_index
from indexing.store.snapshots import open_snapshot
from tests.support.factories import RepositoryFactory
from tests.support.remotes import git

LEAST_WORDS = 5  # "Merge commit from fork" is no ticket.


def cases_in(folder):
    log = git(folder, "log", "--first-parent", "--no-merges", "-2000", "--format=%x01%P%x02%B%x02", "--name-status")
    for entry in log.decode(errors="replace").split("\x01")[1:]:
        parent, message, listed = entry.split("\x02")
        rows = [line.split("\t") for line in listed.splitlines() if line]
        source = {row[-1]: row[0] for row in rows if classify(row[-1]) is PathKind.SOURCE and language_for(row[-1])}
        text = re.sub(r"\A\w+(\([^)]*\))?!?: |(?im:^[a-z-]+-by: .*)", "", message).strip()
        is_small = set(source.values()) == {"M"} and len(source) <= 3
        if is_small and any(is_test(row[-1]) for row in rows) and len(text.split()) >= LEAST_WORDS:
            yield parent, text, set(source)


@pytest.mark.parametrize("folder", os.environ["REPOSITORIES"].split())
def test_pointers(acme, folder):
    branch = git(folder, "symbolic-ref", "--short", "HEAD").decode().strip()
    repository = RepositoryFactory(organization=acme, name="code", url=str(Path(folder).resolve()), branch=branch)
    sync_repository(repository)
    update_index(repository)
    found, seconds = {"without history": [], "with history": []}, []
    for parent, text, changed in islice(cases_in(folder), int(os.environ.get("COMMITS", "60"))):
        snapshot = open_snapshot(repository, Mirror(repository).tree(parent), parent)[1]
        for name, history in zip(found, (None, snapshot.history), strict=True):
            started = time.thread_time()
            best = rank(snapshot.corpus, read_query(text), history=history).best_files()[:5]
            paths = [snapshot.corpus.files[number].path for number in best]
            found[name].append((changed <= set(paths[:1]), changed <= set(paths)))
        seconds.append(time.thread_time() - started)
    print(f"\n{folder}: {len(seconds)} commits, {1000 * median(seconds):.0f} ms to rank")
    for name, rows in found.items():
        print(f"  {name}: first {fmean(row[0] for row in rows):.0%}, best five {fmean(row[1] for row in rows):.0%}")
    assert any(row[1] for row in found["with history"])
