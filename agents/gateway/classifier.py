"""Decides how capable a model a request needs, from its words and with no model call."""

import re

from agents.gateway.activities import PROFILES, Activity, Tier


def _words(*alternatives: str) -> re.Pattern[str]:
    """Whole words only. One that is part of a path, an identifier or a call does not count."""
    return re.compile(rf"(?<![\w/.-])(?:{'|'.join(alternatives)})(?![\w/(]|[.-]\w)", re.IGNORECASE)


_COMPLEX = _words(
    r"(?:re-?)?architect(?:ure|ures|ural|ing)?|re-?design(?:ing)?|system design|overhaul",
    r"security (?:audit|review|assessment|analysis|flaws?|holes?|issues?)|audit (?:the|this|these|our|all|my)",
    r"threat model(?:l?ing)?|vulnerabilit(?:y|ies)|race conditions?|deadlocks?",
    r"migrat(?:e|ing|ions?)|re-?writ(?:e|es|ing)",
)
_CODE = _words(
    "add|build|change|convert|create|debug|delete|extract|fix|generate|implement|make|modify|move|optimi[sz]e|patch",
    "refactor|remove|rename|replace|update|write|analy[sz]e|review",
)
_TROUBLE = _words("bugs?|broken|crash(?:es|ing)?|fail(?:s|ing|ed)?|wrong|traceback|flaws?")
_QUESTION = _words(
    "what|what's|where|when|who|which|why|how|does|do|is|are|explain|describe|summari[sz]e|list|show|tell|define",
)
_SMALL_TALK = _words("status|progress|summary|description|meaning|hi|hello|thanks|thank you")
_QUOTED_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_CLAUSES = re.compile(r"[.?!;:,]\s|\n|\b(?:and|then)\b", re.IGNORECASE)
_COURTESY = re.compile(
    r"(?:\W|please\b|now\b|also\b|just\b|let's\b|(?:can|could|would|will) (?:you|we)\b|help me\b"
    r"|i(?: want| need|'d like)(?: you)? to\b|how (?:do|can|should|would) (?:i|we)\b|how to\b)*",
    re.IGNORECASE,
)
_MAX_READ_LENGTH = 4000


def classify(activity: Activity, request: str = "", complexity: str = "") -> tuple[Tier, str]:
    """Return the tier and the reason for it. `complexity` is what an analysis found the ticket to be, if anything."""
    if fixed := PROFILES[activity].tier:
        return fixed, f"{activity.label} is always {fixed}"
    prose = _QUOTED_CODE.sub(" ", request[:_MAX_READ_LENGTH])
    # An analysis has read the ticket's words and its code, so "simple" outweighs any one of those words.
    if (activity == Activity.CHAT or complexity != Tier.SIMPLE) and (word := _COMPLEX.search(prose)):
        return Tier.COMPLEX, f'The request says "{word[0].lower()}"'
    if activity == Activity.CHAT and _is_only_a_question(prose):
        return Tier.SIMPLE, "The message is a question, and asks for no code"
    if complexity == Tier.COMPLEX:
        return Tier.COMPLEX, "The ticket was analysed as complex"
    if complexity == Tier.SIMPLE and activity in (Activity.DOCS, Activity.TEST_PLAN):
        return Tier.SIMPLE, "The ticket was analysed as simple"
    return Tier.MEDIUM, f"{activity.label} is medium by default"


def _is_only_a_question(prose: str) -> bool:
    """A verb asks for work where it opens a clause: "Add a list", but not "What does add do?"."""
    clauses = [_COURTESY.sub("", clause, count=1) for clause in _CLAUSES.split(prose)]
    if _TROUBLE.search(prose) or any(_CODE.match(clause) for clause in clauses):
        return False
    return prose.rstrip().endswith("?") or any(map(_QUESTION.match, clauses)) or bool(_SMALL_TALK.search(prose))
