import itertools
import random

import pytest

from quality.simplifier import simplify
from quality.simplifier.covers import StepBudget, irredundant_cover, minimum_cover
from tests.benchmarks import simplifier as benchmark
from tests.quality.simplifier.requests import (
    INPUTS,
    holds,
    literal_count,
    outcome,
    random_request,
    request,
    suggested_code,
)


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(item in rest for item in part)


@pytest.mark.parametrize("preserve_order", [False, True])
def test_the_answer_is_equivalent_and_never_longer(preserve_order):
    for seed in range(200):
        asked = random_request(random.Random(seed), preserve_order=preserve_order)
        answer = simplify(asked)
        old, new = asked["branches"], answer["simplified_branches"]
        for values in INPUTS:
            assert outcome(new, asked["default"], values) == outcome(old, asked["default"], values), seed
        assert len(new) <= len(old), seed
        assert literal_count(new) <= literal_count(old), seed
        is_shorter = (len(new), literal_count(new)) < (len(old), literal_count(old))
        assert bool(suggested_code(answer)) == is_shorter == (answer["metrics"]["complexity_reduction"] > 0) or not new
        if preserve_order:
            assert is_subsequence([it["output"] for it in new], [it["output"] for it in old]), seed


def test_the_findings_are_those_of_trying_every_input():
    for seed in range(100):
        asked = random_request(random.Random(seed))
        analysis = simplify(asked)["analysis"]
        conditions = [branch["condition"] for branch in asked["branches"]]
        matches = [[n for n, condition in enumerate(conditions) if holds(condition, values)] for values in INPUTS]
        dead = set(range(len(conditions))) - {found[0] for found in matches if found}
        assert {it["branch_index"]: it["reason"] for it in analysis["dead_code"]} == {
            n: "covered" if any(n in found for found in matches) else "contradictory" for n in dead
        }, seed
        pairs = {pair for found in matches for pair in itertools.combinations(found, 2)}
        assert {tuple(it["branches"]) for it in analysis["overlaps"]} == pairs, seed
        assert all(holds(conditions[n], it["example"]) for it in analysis["overlaps"] for n in it["branches"]), seed
        uncovered = [not found and not asked["default"] for found in matches]
        assert [any(holds(gap, values) for gap in analysis["coverage_gaps"]) for values in INPUTS] == uncovered, seed
        if not any("m" in condition for condition in conditions):
            assert analysis["coverage_percent"] == pytest.approx(100 - 100 * sum(uncovered) / len(INPUTS), abs=0.01)


def test_the_same_inputs_reach_each_side_effect_in_the_same_order():
    def run(branches, default, values):
        effects = []
        for branch in branches:
            effects += [branch["condition"]] * branch["condition"].endswith(" ")
            if holds(branch["condition"], values):
                return branch["output"], effects
        return default, effects

    for seed in range(100):
        asked = random_request(random.Random(seed), effects=0.3)
        for number, branch in enumerate(asked["branches"]):  # Blanks that the simplifier never writes tell them apart.
            branch["condition"] += " " * (number + 1) * branch["metadata"]["has_side_effects"]
        old, new = asked["branches"], simplify(asked)["simplified_branches"]
        marked = [[it["condition"] for it in branches if it["condition"].endswith(" ")] for branches in (old, new)]
        assert marked[0] == marked[1], seed
        assert all(run(new, asked["default"], values) == run(old, asked["default"], values) for values in INPUTS), seed


def column_tables(columns):
    rows = range(2**columns)
    return [sum(1 << row for row in rows if row >> place & 1 == truth) for place in range(columns) for truth in (1, 0)]


def product_table(product, tables, everything):
    for number in product:
        everything &= tables[number]
    return everything


def fewest_literals(on, off, columns):
    """By trying every sum of products."""
    tables, everything = column_tables(columns), 2**2**columns - 1
    choices = itertools.product(*[([], [2 * place], [2 * place + 1]) for place in range(columns)])
    products = [[number for part in choice for number in part] for choice in choices]
    allowed = [(len(it), table) for it in products if not (table := product_table(it, tables, everything)) & off]
    costs = {0: 0}
    for length, table in allowed:
        for covered, cost in list(costs.items()):
            costs[covered | table & on] = min(costs.get(covered | table & on, cost + length), cost + length)
    return costs[on]


def test_a_small_cover_is_a_true_minimum():
    dice = random.Random(1)
    for columns in [4] * 300:
        table, cares = dice.getrandbits(2**columns), dice.getrandbits(2**columns) | dice.choice([-1, 0])
        on, off = table & cares, ~table & cares & 2**2**columns - 1
        cover = minimum_cover(on, off, column_tables(columns), StepBudget(10**6))
        assert sum(map(len, cover)) == fewest_literals(on, off, columns)


def test_no_function_of_three_variables_has_a_shorter_sum_of_products_than_the_answer():
    for table in range(1, 255):
        rows = [benchmark.row(number, "abc") for number in range(8) if table >> number & 1]
        branches = simplify(request(*((row, "return 1") for row in rows)))["simplified_branches"]
        assert len(branches) == 1
        assert literal_count(branches) <= fewest_literals(table, table ^ 255, 3), table


def test_a_large_cover_has_no_needless_product_or_literal():
    dice, tables, everything = random.Random(2), column_tables(9), 2**512 - 1
    for _ in range(5):
        on = dice.getrandbits(512)
        off = dice.getrandbits(512) & ~on
        cover = irredundant_cover(on, off, 9, 10**6)
        covered = [product_table(product, tables, everything) for product in cover]
        assert all(any(rows >> row & 1 for rows in covered) for row in range(512) if on >> row & 1)
        for place, product in enumerate(cover):
            alone = covered[place] & on
            for other in covered[:place] + covered[place + 1 :]:
                alone &= ~other
            assert alone
            assert not covered[place] & off
            assert all(product_table(set(product) - {number}, tables, everything) & off for number in product)


def test_sixteen_variables_are_answered_rightly():
    dice = random.Random(3)
    for asked in (
        benchmark.request([benchmark.parity(benchmark.NAMES), "v0 && v1"], 2),
        benchmark.request(benchmark.products(dice, 40, 4), 3),
    ):
        old, new = asked["branches"], simplify(asked)["simplified_branches"]
        assert literal_count(new) <= literal_count(old)
        for _ in range(500):
            values = {name: dice.random() < 0.5 for name in benchmark.NAMES}
            assert outcome(new, "return 0", values) == outcome(old, "return 0", values)
