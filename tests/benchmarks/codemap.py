"""Times the codebase map on git repositories: python -m tests.benchmarks.codemap FOLDER..."""

import os
import statistics
import sys
from pathlib import Path

import django

RUNS = 5


def cpu_seconds():
    return sum(os.times()[:4])  # With git's.


def main(folders):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from gitops.git.trees import Tree
    from indexing.codemap.build import build_map
    from indexing.languages.tokens import count_tokens

    for folder in map(Path, folders):
        tree, seconds = Tree(folder.resolve() / ".git", "HEAD"), []
        for _ in range(RUNS):
            start = cpu_seconds()
            codemap = build_map(tree)
            seconds.append(cpu_seconds() - start)
        print(
            f"{folder.name}: {len(tree):,} files, {len(codemap.facts)} facts, "
            f"{count_tokens(codemap.as_text()):,} tokens, "
            f"{seconds[0]:.2f} CPU-s at first, {statistics.median(seconds):.2f} at the median"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
