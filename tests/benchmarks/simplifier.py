"""Times the condition simplifier on 16 variables: python -m tests.benchmarks.simplifier [FOLDER]

With a FOLDER, it simplifies each source file there instead, in place, and lists those that it rewrote.
"""

import random
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median

from quality.simplifier import Refused, simplify
from quality.simplifier.covers import irredundant_cover
from quality.simplifier.source import is_supported, simplify_source

RUNS = 3
NAMES = [f"v{number}" for number in range(16)]


def request(conditions, outputs=1, variables=None, default="return 0"):
    branches = [{"condition": text, "output": f"return {1 + n % outputs}"} for n, text in enumerate(conditions)]
    return {"variables": variables or dict.fromkeys(NAMES, "boolean"), "branches": branches, "default": default}


def parity(names):
    if len(names) == 1:
        return names[0]
    left, right = parity(names[: len(names) // 2]), parity(names[len(names) // 2 :])
    return f"({left} && !{right} || !{left} && {right})"


def row(number, names=NAMES):
    return " && ".join("!" * (not number >> place & 1) + name for place, name in enumerate(names))


def products(dice, count, width):
    return [" && ".join(dice.choice(("", "!")) + name for name in dice.sample(NAMES, width)) for _ in range(count)]


def scenarios():
    dice = random.Random(8)
    odd_rows = [number for number in range(2**16) if number.bit_count() % 2]
    integers = {name: {"type": "integer", "min": 0, "max": 100} for name in "wxyz"}
    tests = [f"{name} {test}" for name in integers for test in ("> 10", "< 50", "== 70", ">= 90")]
    yield "16 guards, 3 outputs", request(NAMES, 3)
    yield "8 pairs, as a product of sums", request([" && ".join(f"(v{n} || v{n + 8})" for n in range(8))])
    yield "parity, nested", request([parity(NAMES)])
    yield "parity and its opposite", request([parity(NAMES), "!" + parity(NAMES)], 2)
    yield "parity, 1,000 of its rows", request(map(row, dice.sample(odd_rows, 1000)))
    yield "random table, 1,000 rows", request(map(row, dice.sample(range(2**16), 1000)))
    yield "the same, 4 outputs, no default", request(map(row, dice.sample(range(2**16), 1000)), 4, default="")
    yield "200 random products, 1 output", request(products(dice, 200, 8))
    yield "200 random products, 5 outputs", request(products(dice, 200, 6), 5)
    yield "200 random products, 200 outputs", request(products(dice, 200, 8), 200, default="")
    yield "16 comparisons, 60 branches", request([" && ".join(dice.sample(tests, 3)) for _ in range(60)], 4, integers)
    yield "whole random table of 8 variables", request((row(n, NAMES[:8]) for n in dice.sample(range(256), 200)), 5)
    yield "random table, 5,000 rows", request(map(row, dice.sample(range(2**16), 5000)))


def timed(function, *arguments):
    seconds = []
    for _ in range(RUNS):
        start = time.process_time()
        result = function(*arguments)
        seconds.append(time.process_time() - start)
    return median(seconds), result


def time_requests():
    for name, asked in scenarios():
        seconds, answer = timed(simplify, asked)
        print(f"{name:40} {seconds:5.2f} CPU-s  {answer['metrics']}")
    everything = (1 << 2**16) - 1
    odd = sum(1 << number for number in range(2**16) if number.bit_count() % 2)
    for name, table in (("parity", odd), ("a random table", random.Random(8).getrandbits(2**16))):
        seconds, cover = timed(irredundant_cover, table, everything ^ table, 16, 10**6)
        print(f"{'cover of all rows of ' + name:40} {seconds:5.2f} CPU-s  {len(cover):,} products")


def rewrite_folder(folder):
    counts, start = Counter(), time.process_time()
    for path in sorted(path for path in folder.rglob("*") if is_supported(path.name) and path.is_file()):
        counts["files"] += 1
        try:
            result = simplify_source(str(path), path.read_bytes())
        except Refused as refusal:
            print(refusal)
            continue
        counts.update(finding.kind for finding in result.findings)
        if result.is_changed:
            path.write_bytes(result.content)
            counts.update({"files rewritten": 1, "chains rewritten": len(result.rewrites)})
            print(path.relative_to(folder))
    print(dict(counts), f"{time.process_time() - start:.1f} CPU-s")


if __name__ == "__main__":
    rewrite_folder(Path(sys.argv[1])) if sys.argv[1:] else time_requests()
