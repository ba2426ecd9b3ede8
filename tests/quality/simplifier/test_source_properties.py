"""Random programs are run before and after the simplifier."""

import itertools
import random
import re
from types import SimpleNamespace

import pytest

from quality.simplifier.source import simplify_source
from tests.quality.simplifier.programs import TOOLCHAINS
from tests.quality.simplifier.requests import BOOLEANS, COMPARISONS, as_python, random_condition


class Author:
    def __init__(self, seed, language, tests=None):
        self.dice, self.language = random.Random(seed), language
        self.end = "" if language in ("python", "go") else ";"
        self.tests = tests or self.dice.sample(BOOLEANS, 2) + self.dice.choice(
            [[], ["tick(1)"], [f"{name} {self.dice.choice(COMPARISONS)} {self.dice.randint(0, 2)}" for name in "nnm"]]
        )

    def function(self):
        lines = [line for _ in range(self.dice.randint(1, 2)) for line in self.chain(1)]
        return "\n".join(f"    {line}" for line in [*lines, f"return 0{self.end}"])

    def body(self, depth):
        if depth and self.dice.random() < 0.15:
            return self.chain(depth - 1)
        return [self.dice.choice(["return 0", "return 1", "return 1", "tick(2)"]) + self.end]

    def chain(self, depth):
        conditions = [random_condition(self.dice, self.tests, self.dice.randint(0, 2)) for _ in range(3)]
        lines = []
        for place, condition in enumerate(conditions[: self.dice.randint(1, 3)]):
            if self.language == "python":
                lines.append(f"{'el' * bool(place)}if {as_python(condition)}:")
            else:
                condition = condition if self.language in ("go", "rust") else f"({condition})"
                lines.append(f"{'} else ' * bool(place)}if {condition} {{")
            lines += [f"    {line}" for line in self.body(depth)]
        if self.dice.random() < 0.3:
            lines += ["else:" if self.language == "python" else "} else {", f"    tick(3){self.end}"]
        return lines + ["}"] * (self.language != "python")


@pytest.mark.parametrize("language", TOOLCHAINS)
def test_a_rewritten_program_gives_the_same_results_and_side_effects(language, tmp_path):
    toolchain = TOOLCHAINS[language]
    old = toolchain.text([Author(seed, language).function() for seed in range(120)])
    result = simplify_source("main.ts" if language == "typescript" else toolchain.file, old.encode())
    assert len(result.rewrites) > 60
    assert toolchain.run(result.content.decode(), tmp_path / "new") == toolchain.run(old, tmp_path / "old")


def test_guards_hold_and_side_effects_may_change_anything():
    def run(function, x, m, items):
        x, items, log = x and SimpleNamespace(ready=x == "ready"), list(items), []

        def tick(k):
            log.append(k)
            items[:] = [] if items else [k]
            if x:
                x.ready = not x.ready
            return len(log) % 2

        try:
            return function(x, m, items, tick), log
        except (AttributeError, TypeError, IndexError) as error:
            return error

    tests = [
        ["x is None", "x is not None", "x.ready", "(x is not None && x.ready)", "tick(1)"],
        ["m is None", "m > 1", "m <= 1", "m >= 2", "m == 1", "m != 2"],
        ["items", "items[0]", "tick(1)"],
    ]
    inputs = list(itertools.product([None, "ready", "not"], [None, 0, 1, 1.5, 2, float("nan")], [[], [0], [1]]))
    changed = 0
    for seed in range(300):
        old = f"def f(x, m, items, tick):\n{Author(seed, 'python', tests[seed % 3]).function()}\n"
        result = simplify_source("f.py", old.encode(), keep_original=False)
        changed += result.is_changed
        assert len(re.findall(rb"tick\(1\)", result.content)) <= old.count("tick(1)")
        before, after = {}, {}
        exec(old, before)
        exec(result.content, after)
        for values in inputs:
            if not isinstance(expected := run(before["f"], *values), Exception):
                assert run(after["f"], *values) == expected, (seed, values)
    assert changed > 150
