"""Random requests, and an evaluator that shares nothing with the simplifier."""

import functools
import itertools
import re

BOOLEANS = ["a", "b", "c", "d"]
VARIABLES = {**dict.fromkeys(BOOLEANS, "boolean"), "n": {"type": "integer", "min": 0, "max": 5}, "m": "integer"}
INPUTS = [
    dict(zip(VARIABLES, values, strict=True))
    for values in itertools.product(*[(False, True)] * len(BOOLEANS), range(6), range(-2, 3))
]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


def request(*branches, default=None, variables=VARIABLES, **context):
    """Each branch is a condition and an output, then True if it has side effects."""
    listed = [
        {"condition": condition, "output": output, "metadata": {"has_side_effects": bool(effects)}}
        for condition, output, *effects in branches
    ]
    return {"variables": variables, "branches": listed, "default": default, "context": context}


def random_condition(dice, tests, depth=2):
    if not depth or dice.random() < 0.25:
        return dice.choice(["{}", "{}", "!({})"]).format(dice.choice(tests))
    operands = [random_condition(dice, tests, depth - 1) for _ in range(dice.choice([2, 2, 3]))]
    return dice.choice(["({})", "({})", "{}", "!({})"]).format(dice.choice([" && ", " && ", " || "]).join(operands))


def random_request(dice, *, effects=0.0, **context):
    tests = dice.sample(BOOLEANS, dice.randint(1, 4))
    tests += [f"n {dice.choice(COMPARISONS)} {dice.randint(-1, 6)}" for _ in range(dice.choice([0, 0, 2, 4]))]
    tests += [f"{dice.randint(-1, 1)} {dice.choice(COMPARISONS)} m" for _ in range(dice.choice([0, 0, 2]))]
    branches = [
        (random_condition(dice, tests, dice.randint(0, 2)), f"return {dice.randint(0, 3)}", *[True] * has_effects)
        for has_effects in (dice.random() < effects for _ in range(dice.randint(1, 6)))
    ]
    return request(*branches, default=dice.choice([None, "return 0"]), **context)


def as_python(condition):
    spellings = {"&&": "and", "||": "or", "!": "not ", "true": "True", "false": "False"}
    return re.sub(r"&&|\|\||!(?!=)|\btrue\b|\bfalse\b", lambda found: spellings[found[0]], condition)


@functools.cache
def _compiled(condition):
    return compile(as_python(condition), "<condition>", "eval")


def holds(condition, values):
    return bool(eval(_compiled(condition), {}, values))


def outcome(branches, default, values):
    return next((branch["output"] for branch in branches if holds(branch["condition"], values)), default)


def literal_count(branches):
    return sum(len(re.findall(r"\b(?!true|false)[a-z]\w*", branch["condition"])) for branch in branches)


def suggested_code(answer):
    return next((it["code"] for it in answer["suggestions"] if it["kind"] == "simplification"), None)
