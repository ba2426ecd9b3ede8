"""Decides how capable a model a request needs, from its words and with no model call."""

import re

from agents.gateway.activities import PROFILES, Activity, Tier


def _words(*alternatives: str) -> re.Pattern[str]:
    """Whole words only. One that is part of a path, an identifier or a call does not count."""
    return re.compile(rf"(?<![\w/.-])(?:{'|'.join(alternatives)})(?![\w/(]|[.-]\w)", re.IGNORECASE)


# Work that is hard when it is asked for, so these count only where they open a clause.
_HARD_WORK = _words(
    r"(?:re-?architect|re-?design|overhaul|migrate|re-?write|port|audit)(?= \w)|(?:threat[- ]model)(?= \w)"
)
# Subjects that are hard to work on, though not to write about.
_HARD_SUBJECT = _words(
    r"(?:the|this|our|new|its) architecture|system design|(?:complete|full|major) (?:re-?write|re-?design|overhaul)",
    r"security (?:audit|review|assessment|analysis|flaws?|holes?)",
    r"threat model(?:l?ing)?|vulnerabilit(?:y|ies)|race conditions?|deadlocks?",
)
_WORDING = _words(
    "typos?|spelling|misspel(?:t|led|ling)|grammar|wording|reword|punctuation|(?:broken|dead) links?|docstrings?",
    "comments?|docs?|document(?:s|ation)?|readme|changelog|guides?|tutorials?|diagrams?|sentences?|paragraphs?",
    "(?:error|log|help|warning) (?:messages?|texts?)|labels?|headings?|tooltips?",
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
    if (activity == Activity.CHAT or complexity != Tier.SIMPLE) and (word := _sign_of_hard_work(prose)):
        return Tier.COMPLEX, f'The request says "{word.lower()}"'
    if activity == Activity.CHAT and is_question(prose) and not _TROUBLE.search(prose):
        return Tier.SIMPLE, "The message is a question, and asks for no code"
    if complexity == Tier.COMPLEX:
        return Tier.COMPLEX, "The ticket was analysed as complex"
    if complexity == Tier.SIMPLE and activity in (Activity.DOCS, Activity.TEST_PLAN):
        return Tier.SIMPLE, "The ticket was analysed as simple"
    return Tier.MEDIUM, f"{activity.label} is medium by default"


def _clauses(prose: str) -> list[str]:
    return [_COURTESY.sub("", clause, count=1) for clause in _CLAUSES.split(prose)]


def _sign_of_hard_work(prose: str) -> str:
    """The first line says what the work is. Below it, a word may be only background."""
    title = prose.strip().partition("\n")[0]
    if _WORDING.search(title):
        return ""
    signs = [*map(_HARD_WORK.match, _clauses(title)), _HARD_SUBJECT.search(title)]
    return next((sign[0] for sign in signs if sign), "")


def _asks_for_work(text: str) -> bool:
    """A verb asks for work where it opens a clause: "Add a list", but not "What does add do?"."""
    clauses = _clauses(_QUOTED_CODE.sub(" ", text[:_MAX_READ_LENGTH]))
    return any(_CODE.match(clause) or _HARD_WORK.match(clause) for clause in clauses)


def is_question(text: str) -> bool:
    prose = _QUOTED_CODE.sub(" ", text[:_MAX_READ_LENGTH])
    is_worded_so = prose.rstrip().endswith("?") or any(map(_QUESTION.match, _clauses(prose)))
    return not _asks_for_work(text) and (is_worded_so or bool(_SMALL_TALK.search(prose)))


def is_plainly_a_question(text: str) -> bool:
    """Stricter, for withholding tools: "Could you run it?" is a request, whatever its verb."""
    clauses = [clause for clause in _clauses(_QUOTED_CODE.sub(" ", text[:_MAX_READ_LENGTH])) if clause.strip()]
    return is_question(text) and all(map(_QUESTION.match, clauses[:1]))
