"""How the edit engine's cost grows: python -m tests.benchmarks.edits"""

import sys
from functools import partial
from timeit import repeat

from gitops.edits import apply_reply
from tests.gitops.edits.replies import as_blocks, as_diff, as_json

LINES_PER_MB = 25_000  # Each line is 40 bytes.
HUNKS_PER_MB = 100


def distinct(number):
    return f"    value_{number:07} = compute(first, last)"


def identical(number):
    return distinct(0)


# name: (the file's lines, the reply's form, the error in its line numbers, whether it lost its indentation)
SCENARIOS = {
    "JSON, right numbers": (distinct, as_json, 0, False),
    "JSON, identical lines": (identical, as_json, 0, False),
    "JSON, wrong numbers": (distinct, as_json, 7, False),
    "Unified diff, identical lines": (identical, as_diff, 0, False),
    "SEARCH/REPLACE": (distinct, as_blocks, 0, False),
    "SEARCH/REPLACE, indentation lost": (distinct, as_blocks, 0, True),
}


def seconds(megabytes, line, form, error, dedented):
    before = [line(number) for number in range(LINES_PER_MB * megabytes)]
    after, hunks = before.copy(), []
    for index in range(1, len(before), LINES_PER_MB // HUNKS_PER_MB):
        after[index] = f"    changed({index})"
        old, new = (
            [text.strip() if dedented else text for text in side[index - 1 : index + 2]] for side in (before, after)
        )
        hunks.append(("\n".join(old), "\n".join(new), index + error))
    run = partial(apply_reply, {"big.py": "\n".join(before).encode()}, form("big.py", *hunks))
    if run() != {"big.py": "\n".join(after).encode()}:
        sys.exit("The edit gave the wrong bytes.")
    return min(repeat(run, number=1, repeat=3))


if __name__ == "__main__":
    print("| Reply | 1 MB, 100 hunks | 10 MB, 1,000 hunks | Ratio |\n|---|---|---|---|")
    for name, scenario in SCENARIOS.items():
        small, large = seconds(1, *scenario), seconds(10, *scenario)
        print(f"| {name} | {small * 1000:.0f} ms | {large * 1000:.0f} ms | {large / small:.1f} |")
