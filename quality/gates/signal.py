"""The signal gate: how much of what the model decided rests on this project, and how much on guesses?"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from statistics import fmean
from typing import Any

from quad.core.text import counted
from quality.gates.claims import Value, list_of, mapping_of, percent_of, text_of, word_of
from quality.gates.policy import Policy
from quality.gates.reports import Outcome, Reason, Status, not_assessed
from quality.gates.sources import SentSources

MIN_QUOTATION_LENGTH = 3  # In letters and digits. Less than that is found in any text.


class Basis(StrEnum):
    GROUNDED = "grounded"
    ASSUMED = "assumed"
    GENERAL = "general"
    UNQUOTED = "unquoted"  # It cites the project, with nothing that could be checked.
    INVENTED = "invented"


UNGROUNDED = (Basis.GENERAL, Basis.UNQUOTED, Basis.INVENTED)


class Decision(Value):
    text: str
    component: str = ""
    basis: str
    source: str = ""
    quote: str = ""
    footing: Basis


class Signal(Value):
    """One output's claims, checked."""

    decisions: list[Decision] = []
    confidence: dict[str, float] = {}  # In percent, by component.


def _basis_of_citation(source: str, quote: str, sent: SentSources | None) -> Basis:
    if sent is None or not source:
        return Basis.UNQUOTED
    if not sent.has(source):
        return Basis.INVENTED
    if len(re.findall(r"\w", quote)) < MIN_QUOTATION_LENGTH:
        return Basis.UNQUOTED
    return Basis.GROUNDED if sent.quotes(source, quote) else Basis.INVENTED


def _decision(claim: Any, sent: SentSources | None) -> Decision:
    fields = mapping_of(claim) or {"text": claim}
    source, quote, word = text_of(fields.get("source")), fields.get("quote"), word_of(fields.get("basis"))
    quote = quote if isinstance(quote, str) else text_of(quote)
    if word.startswith(("assum", "guess")):
        basis, footing = "assumption", Basis.ASSUMED
    elif word in ("context", "project") or (word != "general" and source and quote):
        basis, footing = "context", _basis_of_citation(source, quote, sent)
    else:
        basis, footing = "general", Basis.GENERAL
    return Decision(
        text=text_of(fields.get("text") or fields.get("decision")) or "(not described)",
        component=text_of(fields.get("component")),
        basis=basis,
        source=source,
        quote=text_of(quote),
        footing=footing,
    )


def read_signal(claims: Mapping[str, Any], sent: SentSources | None) -> Signal:
    """`sent` is None if the call's text is no longer kept. Then no citation can be proved, or disproved."""
    given = claims.get("confidence")
    pairs = given.items() if isinstance(given, dict) else [("the change", given)]
    return Signal(
        decisions=[_decision(claim, sent) for claim in list_of(claims.get("decisions")) if claim],
        confidence={text_of(name): percent for name, value in pairs if (percent := percent_of(value)) is not None},
    )


def _having(decisions: Iterable[Decision], *footings: Basis) -> list[Decision]:
    return [decision for decision in decisions if decision.footing in footings]


def _ratios(decisions: Sequence[Decision], policy: Policy, where: str = "") -> Iterator[Reason]:
    total = len(decisions)
    if total < policy.min_decisions_to_block:  # A share of so few says nothing.
        return
    for what, footings, limit in (
        ("assumed", (Basis.ASSUMED,), policy.max_assumed_percent),
        ("without a source", UNGROUNDED, policy.max_ungrounded_percent),
    ):
        if (count := len(_having(decisions, *footings))) * 100 > limit * total:
            share = f"{count} of {counted(total, 'decision')}{where} {'is' if count == 1 else 'are'} {what}"
            yield Status.BLOCK, f"{share} ({round(100 * count / total, 1):g}%), over the limit of {limit}%."


def _faults(decisions: Sequence[Decision], confidence: Mapping[str, float], policy: Policy) -> Iterator[str]:
    for decision in _having(decisions, Basis.INVENTED):
        cited = f"“{decision.quote[:120]}” is not in what was sent from" if decision.quote else "nothing was sent from"
        yield f"Invented citation: {cited} {decision.source}."
    for component, percent in confidence.items():
        if percent < policy.min_confidence_percent:
            yield f"Confidence in {component} is {percent:g}%, under {policy.min_confidence_percent}%."
    assumed = {decision.component.casefold() for decision in _having(decisions, Basis.ASSUMED)}
    for decision in _having(decisions, *UNGROUNDED):
        if decision.component and decision.component.casefold() in assumed:
            yield f"The component {decision.component} rests on both an assumption and a decision without a source."


def judge_signal(signals: Sequence[Signal], policy: Policy) -> Outcome:
    """Each output is judged alone, and then all together, so that a sound fix cannot dilute the guesses before it."""
    decisions: list[Decision] = []
    confidence: dict[str, float] = {}
    for signal in signals:
        decisions += [decision for decision in signal.decisions if decision not in decisions]  # Fixes repeat them.
        confidence |= {name: min(value, confidence.get(name, value)) for name, value in signal.confidence.items()}
    if not decisions and not confidence:
        return not_assessed("signal", "The model listed no decisions and gave no confidence.")

    reasons = [(Status.BLOCK, fault) for fault in _faults(decisions, confidence, policy)]
    reasons += _ratios(decisions, policy)
    for number, signal in enumerate(signals, 1):
        if signal.decisions != decisions:
            reasons += _ratios(signal.decisions, policy, f" in reply {number}")
    overall = round(fmean(confidence.values())) if confidence else None
    grounded = len(_having(decisions, Basis.GROUNDED))
    facts = (
        [f"{grounded} of {counted(len(decisions), 'decision')} backed by a quotation from the project."]
        if decisions
        else []
    )
    facts += [f"The model puts its confidence at {overall}%."] if confidence else []
    details = {
        "decisions": [decision.model_dump(mode="json") for decision in decisions],
        "confidence": [
            {"component": name, "percent": percent, "is_low": percent < policy.min_confidence_percent}
            for name, percent in confidence.items()
        ],
        "overall": overall,
    }
    return Outcome.of("signal", [*policy.applied_to("signal", reasons), (Status.PASS, " ".join(facts))], details)
