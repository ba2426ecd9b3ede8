import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quality.gates.context import judge_context, read_knowledge
from quality.gates.drift import read_departures
from quality.gates.policy import Policy
from quality.gates.signal import judge_signal, read_signal
from quality.gates.size import judge_size, read_size
from quality.gates.sources import SentSources


def part(text, source, path="", role="user"):
    return {"role": role, "source": source, "path": path, "text": text}


SENT = SentSources.of(
    [
        part(
            "shop/tax.py (whole file)\n```\nRATE = 0.2\n\ndef with_tax(price):\n    return price * RATE\n```",
            "code",
            "shop/tax.py",
        ),
        part("shop/cart.py (lines 1-1 of 90)\n```\nclass Cart:\n```", "code", "shop/cart.py"),
        part("# The bug SHOP-1: Shipping\nOrders ship free **from $50**.", "ticket"),
        part("# The team's memory", "memory", role="system"),
        part("From .ai/codegen.md:\nMoney is whole cents.", "memory", ".ai/codegen.md", "system"),
        part("  12: LOW_STOCK = 3", "output", "shop/stock.py"),
        part("I say that refunds are instant.", "history", role="assistant"),
    ]
)
CITED = {"basis": "context", "source": "shop/tax.py", "quote": "RATE = 0.2"}


def decisions(grounded=0, assumed=0, general=0, prefix=""):
    kinds = [CITED] * grounded + [{"basis": "assumption"}] * assumed + [{"basis": "general"}] * general
    return [{"text": f"{prefix}Choice {n}", "component": f"{prefix}part{n}", **kind} for n, kind in enumerate(kinds)]


def judged(*claims, **policy):
    return judge_signal([read_signal(claim, SENT) for claim in claims], Policy(**policy))


@pytest.mark.parametrize(
    ("grounded", "assumed", "general", "status"),
    [
        (7, 3, 0, "pass"),
        (69, 31, 0, "block"),
        (3, 0, 1, "pass"),
        (74, 0, 26, "block"),
        (9, 6, 5, "pass"),  # Exactly 30% and 25%: an assumption is not also counted as ungrounded.
        (2, 2, 0, "block"),
        (2, 0, 2, "block"),
        (0, 3, 0, "pass"),
        (2, 0, 1, "pass"),
        (1, 0, 0, "pass"),
        (0, 0, 0, "not_assessed"),
    ],
)
def test_the_ratios_at_their_thresholds(grounded, assumed, general, status):
    assert judged({"decisions": decisions(grounded, assumed, general)}).status == status


@pytest.mark.parametrize(
    ("value", "status"),
    [
        (0.6, "pass"),
        (0.599, "block"),
        (0, "block"),
        (1, "pass"),
        (60, "pass"),
        ("59%", "block"),
        ("sure", "not_assessed"),
    ],
)
def test_confidence_at_its_threshold(value, status):
    assert judged({"confidence": {"cart": value}}).status == status


def test_one_weak_component_blocks_whatever_the_overall_confidence():
    outcome = judged({"confidence": {"cart": 1, "tax": 1, "stock": 0.55}})
    assert (outcome.reasons[0], outcome.details["overall"]) == ("Confidence in stock is 55%, under 60%.", 85)


@pytest.mark.parametrize(
    ("source", "quote", "footing"),
    [
        ("shop/tax.py", "def with_tax(price):\n  return price * RATE", "grounded"),
        ("./shop/tax.py:1-2", "`RATE = 0.2`", "grounded"),
        ("tax.py", "def with_tax(...", "grounded"),
        ("SHOP-1", "orders ship free from $50", "grounded"),
        (".ai/codegen.md", "Money is whole cents.", "grounded"),
        ("the team's memory", "Money is whole cents", "grounded"),
        ("shop/stock.py", "LOW_STOCK = 3", "grounded"),
        ("shop/tax.py", "RATE = 0.25", "invented"),
        ("shop/cart.py", "RATE = 0.2", "invented"),
        ("shop/tax.py", "whole file", "invented"),
        ("docs/ticket.md", "Orders ship free", "invented"),
        ("docs/pricing.md", "", "invented"),
        ("history", "refunds are instant", "invented"),
        ("shop/tax.py", "", "unquoted"),
        ("shop/tax.py", "=", "unquoted"),
    ],
)
def test_a_citation_is_checked_against_its_own_source(source, quote, footing):
    outcome = judged({"decisions": [{"text": "So", "basis": "context", "source": source, "quote": quote}]})
    assert outcome.details["decisions"][0]["footing"] == footing
    assert outcome.status == {"grounded": "pass", "unquoted": "pass", "invented": "block"}[footing]


def test_one_invented_citation_among_many_blocks():
    assert judged({"decisions": [*decisions(19), {**CITED, "text": "So", "quote": "RATE = 9"}]}).status == "block"


def test_a_component_with_an_assumption_and_an_ungrounded_decision_blocks():
    both = [{"text": basis, "component": "cart", "basis": basis} for basis in ("assumption", "general")]
    outcome = judged({"decisions": decisions(10) + both})
    assert (outcome.status, "cart rests on both" in outcome.reasons[0]) == ("block", True)


def test_later_replies_neither_dilute_nor_hide_earlier_ones():
    assert judged({"decisions": decisions(2, 2)}, {"decisions": decisions(9, prefix="fix ")}).status == "block"
    assert judged({"confidence": {"cart": 0.2}}, {"confidence": {"cart": 1}}, {}).status == "block"
    assert judged({"decisions": decisions(0, 2)}, {"decisions": decisions(0, 2, prefix="next ")}).status == "block"
    assert judged({"decisions": decisions(0, 2)}, {"decisions": decisions(0, 2)}).status == "pass"


def test_an_organization_moves_the_thresholds_or_makes_the_gate_advisory():
    assert judged({"decisions": decisions(2, 2)}, max_assumed_percent=50).status == "pass"
    assert judged({"decisions": decisions(2, 2)}, advisory=["signal"]).status == "flag"


KEYS = st.sampled_from(["text", "basis", "source", "quote", "component", "known", "missing", "question", "severity"])
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=8) | st.just("context"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@settings(max_examples=60, deadline=None)
@given(ANYTHING)
def test_claims_of_any_shape_get_an_outcome_with_a_reason(claim):
    size = read_size(dict.fromkeys(("decisions", "uncertainty", "suggested_files", "affected_layers"), claim), [claim])
    assert judged({"decisions": claim, "confidence": claim}).reasons
    assert judge_size(size, Policy()).reasons
    assert judge_context(read_knowledge(claim, SENT), Policy()).reasons
    assert all(departure.text for departure in read_departures(claim) or [])


@pytest.mark.parametrize("place", ["::with_tax", ":with_tax", " (Tax.with_tax)", ", with_tax()"])
def test_a_citation_may_name_a_symbol_after_its_file(place):
    assert SENT.quotes(f"shop/tax.py{place}", "RATE = 0.2")
    assert not SENT.quotes(f"shop/cart.py{place}", "RATE = 0.2")
    assert not SENT.has(f"shop/unsent.py{place}")
