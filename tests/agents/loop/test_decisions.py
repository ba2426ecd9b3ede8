from itertools import pairwise

import pytest

from agents.loop.fixes.diagnosis import read_diagnosis
from agents.loop.fixes.progress import attempt_score, reason_to_stop
from agents.pipelines.next_steps.outdated_docs import outdated_docs
from gitops.changes.services import Base
from quality.evidence.models import Evidence
from tests.agents.loop.shop import DIAGNOSIS


def red(*messages, passed=5, **fields):
    rows = [{"name": f"test_{n}", "message": message, "file": "t.py"} for n, message in enumerate(messages)]
    counts = {"passed": passed, "failed": len(rows), "skipped": 0}
    return Evidence(**{"verdict": "failed", "is_fixable": True, "failure_rows": rows, "after": counts} | fields)


@pytest.mark.parametrize("claim", [None, "", {}, {"root_cause": []}, [7]])
def test_an_unusable_diagnosis_falls_back_on_the_report(claim):
    diagnosis = read_diagnosis(claim, red("1 != 0"), "Return zero.")
    assert (diagnosis.what_failed, diagnosis.root_cause, diagnosis.fix.tests) == ("test_0: 1 != 0", "", ["test_0"])
    assert diagnosis.fix.summary == "Return zero."


def test_a_malformed_field_does_not_cost_the_rest():
    fix = {"files": ["a.py", 7, {"path": "b.py", "lines": "all"}], "priority": "soon", "estimate_minutes": -1}
    said = DIAGNOSIS | {"category": "gremlins", "root_cause": "Off\tby\none", "fix": fix}
    diagnosis = read_diagnosis(said, red("x"), "")
    assert (diagnosis.category, diagnosis.root_cause) == ("unknown", "Off by one")
    assert (list(map(str, diagnosis.fix.files)), diagnosis.fix.priority) == (["a.py", "b.py"], None)


def test_a_repeat_is_seen_through_addresses_and_durations_but_not_values():
    first = red("<Cart at 0x7f3a9c001d90> took 1.52s")
    assert "same failure" in reason_to_stop([first, red("b"), red("<Cart at 0x7f11aa22bb33> took 1.7s")], 3)
    assert reason_to_stop([red("1 != 0"), red("b"), red("2 != 0")], 3) == ""
    assert reason_to_stop([first, first], 3) == ""
    assert "limit of 0" in reason_to_stop([first], 0)
    assert "undo" in reason_to_stop([red("x", is_fixable=False)], 3)


def test_attempts_rank_by_what_the_tests_show():
    needs_a_dependency = Evidence(verdict="not_run", awaited_setups=[{"paths": ["requirements.txt"]}])
    worst_first = [
        Evidence(verdict="not_run"),
        red("cannot load", passed=0),
        red("a", "b"),
        red("a"),
        needs_a_dependency,
    ]
    assert all(attempt_score(worse) < attempt_score(better) for worse, better in pairwise(worst_first))


def test_a_doc_is_outdated_only_if_it_mentions_what_changed(connect):
    cart = (
        "MAX_ITEMS = 9\n\n\nclass Cart:\n    def total(self):\n        return 1\n\n    def clear(self):\n        pass\n"
    )
    docs = {
        "README.md": "The total is shown.\nCall `cart.total`.\nSee old/setup_shop.py and MAX_ITEMS.\n",
        "docs/prose.md": "The total of a `Cart` survives `clear`, `subtotal()` and MAX_ITEMS_SHOWN.\n",
        "docs/api.rst": "    cart.total()\n",
        "docs/edited.md": "`total`\n",
        "CHANGELOG.md": "Added `total`.\n",
    }
    base = Base.head_of(connect({"cart.py": cart, "old/setup_shop.py": "pass\n", **docs})).tree()
    edited = cart.replace("return 1", "return 2").replace("9", "10").encode()
    tree = base.with_files({"cart.py": edited, "old/setup_shop.py": None, "docs/edited.md": b"`total`!\n"})
    assert [(doc.path, doc.lines, set(doc.names)) for doc in outdated_docs(base, tree)] == [
        ("README.md", (2, 3), {"total", "MAX_ITEMS", "old/setup_shop.py"}),
        ("docs/api.rst", (1,), {"total"}),
    ]
    assert outdated_docs(base, base.with_files({"cart.py": f"{cart}\n\ndef new():\n    pass\n".encode()})) == []


def test_a_fix_is_kept_though_a_failure_on_the_base_holds_up_its_verdict():
    assert attempt_score(red(verdict="not_run", blockers=[{}])) > attempt_score(red("a"))
