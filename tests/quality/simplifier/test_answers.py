import pytest

from quality.simplifier import Refused, simplify
from quality.simplifier.chains import Branch
from quality.simplifier.expressions import TRUE
from tests.quality.simplifier.requests import request, suggested_code


def branches_of(answer):
    return [(branch["condition"], branch["output"]) for branch in answer["simplified_branches"]]


def kinds_of(answer):
    return [suggestion["kind"] for suggestion in answer["suggestions"]]


def test_a_flag_and_its_opposite_become_a_plain_return():
    answer = simplify(request(("a", "return 1"), ("!a", "return 1"), default="return 0", language="go"))
    assert branches_of(answer) == [("true", "return 1")]
    assert suggested_code(answer) == "return 1"
    assert answer["metrics"] == {"original_branches": 2, "simplified_branches": 1, "complexity_reduction": 50}


@pytest.mark.parametrize(
    ("condition", "shortest", "reduction"),
    [
        ("a and b or a and not b", "a", 75),
        ("a && b || !a && c || b && c", "(a && b) || (!a && c)", 33.33),
        ("a && b || a && c", "a && (b || c)", 25),
        ("(a || b) && (c || d) && (a || b || c)", "(a || b) && (c || d)", 42.86),
        ("n > 1 && n > 3", "n > 3", 50),
        ("m > 3 || m == 3", "m >= 3", 50),
        ("m >= 3 && 3 >= m", "m == 3", 50),
        ("m == 1 || m == 2 || m === 3", "m >= 1 && m <= 3", 33.33),
        ("a == true && n >= 0 && !!(n <= 5)", "a", 66.67),
    ],
)
def test_a_condition_is_shortened(condition, shortest, reduction):
    answer = simplify(request((condition, "return 1"), default="return 0"))
    assert branches_of(answer) == [(shortest, "return 1")]
    assert answer["metrics"]["complexity_reduction"] == reduction


def test_with_no_saving_and_no_finding_nothing_changes():
    answer = simplify(request(("a and n>3", "return 1"), ("b", "return 2"), default="return 0"))
    assert branches_of(answer) == [("a and n>3", "return 1"), ("b", "return 2")]
    assert [(it["kind"], it["code"]) for it in answer["suggestions"]] == [("no_change", "")]
    assert answer["metrics"]["complexity_reduction"] == 0


def test_uncovered_inputs_are_a_finding_without_code():
    answer = simplify(request(("n != 3", "return 1")))
    assert kinds_of(answer) == ["coverage"]
    assert (answer["analysis"]["coverage_gaps"], answer["analysis"]["coverage_percent"]) == (["n == 3"], 83.33)


def test_branches_move_only_without_preserve_order():
    branches = ("n == 1", "x()"), ("n == 3", "y()"), ("n == 5", "x()")
    assert branches_of(simplify(request(*branches))) == [("n == 1 || n == 5", "x()"), ("n == 3", "y()")]
    assert branches_of(simplify(request(*branches, preserve_order=True))) == list(branches)


def test_a_dead_branch_with_side_effects_is_reported_and_stays():
    answer = simplify(request(("a", "x()"), ("a && a", "y()", True), default="z()"))
    assert branches_of(answer) == [("a", "x()"), ("a && a", "y()")]
    assert kinds_of(answer) == ["dead_code"]


@pytest.mark.parametrize(
    "context",
    [
        {"already_analyzed": True},
        {"original_code": "# QM-AGENT-ORIGINAL:"},
        {"original_code": "// QM-AGENT-SIMPLIFIED"},
    ],
)
def test_what_was_analyzed_is_skipped(context):
    answer = simplify(request(("a", "return 1"), ("!a", "return 1"), **context))
    assert kinds_of(answer) == ["already_analyzed"]
    assert answer["metrics"] == {"original_branches": 2, "simplified_branches": 2, "complexity_reduction": 0}


def test_the_limit_counts_booleans_and_comparisons_together():
    names = [f"v{number}" for number in range(15)]
    variables = {**dict.fromkeys(names, "boolean"), "m": "integer", "unused": "boolean"}
    sixteen = " && ".join([*names, "m == 3", "!(m != 3)"])
    assert suggested_code(simplify(request((sixteen, "x"), variables=variables)))
    with pytest.raises(Refused, match="more than 16 different booleans and comparisons"):
        simplify(request((sixteen + " || m > 9", "x"), variables=variables))


def test_long_lists_of_findings_say_that_they_are_cut():
    analysis = simplify(request(*((f"a && n > {number % 3}", f"return {number}") for number in range(30))))["analysis"]
    assert (len(analysis["overlaps"]), analysis["is_truncated"]) == (100, True)


def test_a_wrong_answer_is_never_returned(monkeypatch):
    monkeypatch.setattr("quality.simplifier.answers.minimise", lambda *_, **__: [Branch(TRUE, "return 1")])
    with pytest.raises(RuntimeError, match="differs from the original"):
        simplify(request(("a", "return 1")))


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ([], "request: Input should be an object"),
        ({}, "variables: Field required. branches: Field required"),
        (request(), "branches: List should have at least 1 item"),
        (request((" ", "x")), "branches.0.condition: It must not be blank"),
        (request(("a", 1)), "branches.0.output: Input should be a valid string"),
        (request(("a", "x"), variables={"a": "float"}), "variables.a.type: Input should be 'boolean' or 'integer'"),
        (request(("a", "x"), variables={"a": {"type": "int", "min": 2, "max": 1}}), "min is greater than max"),
        (request(("a", "x"), variables={"a": {"type": "int", "min": 0.5}}), "a.min: Input should be a valid integer"),
        (request(("a", "x"), variables={"not": "bool"}), "'not' cannot be a name"),
        (request(("a", "x"), ("a && paid", "x")), "branches.1.condition: paid is not declared"),
        (request(("a &&", "x")), "but found the end"),
        (request(("(a", "x")), "closing bracket"),
        (request(("a & b", "x")), "found '&'"),
        (request(("a()", "x")), "found '\\('"),
        (request(("n", "x")), "a comparison of the integer n"),
        (request(("n > m", "x")), "a whole number to compare n with"),
        (request(("n > 1.5", "x")), "found '1.5'"),
        (request(("n > " + "9" * 5000, "x")), "a whole number"),
        (request(("a > 1", "x")), "a is a boolean"),
        (request(("a ==", "x")), "a is a boolean"),
        (request(("3 <", "x")), "an integer variable"),
        (request(("(" * 2000 + "a" + ")" * 2000, "x")), "more than 100 deep"),
        (request(("a || " * 300_000 + "a", "x")), "more than 1,000,000 characters"),
    ],
)
def test_bad_input_is_refused_with_its_cause(asked, message):
    with pytest.raises(Refused, match=message):
        simplify(asked)


def test_the_deepest_brackets_allowed_are_answered():
    condition = "!(a && b || c && " * 100 + "d" + ")" * 100
    assert simplify(request((condition, "x")))["metrics"]["complexity_reduction"] > 90
