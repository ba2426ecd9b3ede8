"""Counts the lines that masking changes in local git repositories, as a provider would see their files.

    python -m tests.benchmarks.masking [--show] REPOSITORY...

`--show` prints each such line with the masked values between « and », so that they can be labelled true or false.
"""

import argparse
import os
import time
from pathlib import Path

import django


def measure(folder, show):
    from django.conf import settings

    from gitops.edits import decode_text
    from gitops.git.commands import run_git
    from gitops.git.trees import Tree
    from gitops.mirrors.secrets import secrets_of
    from gitops.path_rules import DEFAULT_NEVER_SEND, matches
    from quad.security.masking import _PLACEHOLDER, mask, restore

    git_folder = folder / ".git" if (folder / ".git").exists() else folder
    commit, sha = run_git(git_folder, "rev-parse", "HEAD", "HEAD^{tree}").stdout.decode().split()
    tree, started = Tree(git_folder, sha), time.process_time()
    known = secrets_of(tree)
    seconds = time.process_time() - started
    paths = [path for path in tree if tree.entries[path].size <= settings.MAX_INDEXED_FILE_BYTES]
    lines = masked_lines = size = irreversible = 0
    for path, content in tree.read_many(path for path in paths if not matches(DEFAULT_NEVER_SEND, path)):
        if (decoded := decode_text(content)) is None:
            continue
        text = decoded.text
        masked = mask(mask(text, path), path, known)
        lines, size = lines + len(text.splitlines()), size + len(content)
        irreversible += restore(masked, text, path, known) != text
        for number, (line, sent) in enumerate(zip(text.split("\n"), masked.split("\n"), strict=True), 1):
            masked_lines += line != sent
            if show and line != sent:
                marked = restore(_PLACEHOLDER.sub(r"«\g<0>»", sent), text, path, known).strip()
                print(f"{path}:{number}: {marked[max(marked.find('«') - 70, 0) :][:160]}")
    print(
        f"{folder} at {commit[:7]}: {masked_lines:,} of {lines:,} lines masked; {irreversible} files not restored; "
        f"{len(known.values)} values found in {size / 1e6:.1f} MB in {seconds:.1f} s of processor time"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "quad.settings")
    django.setup()
    for folder in arguments.repositories:
        measure(folder.resolve(), arguments.show)


if __name__ == "__main__":
    main()
