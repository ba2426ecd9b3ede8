"""The context gate: is enough known to write the code?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from quad.core.text import counted
from quality.gates.claims import Value, list_of, mapping_of, text_of, texts_of
from quality.gates.policy import Policy
from quality.gates.reports import Outcome, Reason, Status, listed
from quality.gates.sources import SentSources

MAX_QUESTIONS = 6


@dataclass(frozen=True)
class Topic:
    label: str
    memory: str  # Where an answer is saved.
    files: tuple[str, ...] = ()  # What speaks to it, if it was sent.
    parts: tuple[str, ...] = ()


TOPICS = {
    "architecture": Topic("Architecture", ".ai/overview.md", (".ai/overview.md", ".ai/analysis.md"), ("map",)),
    "rules": Topic(
        "Code rules", ".ai/codegen.md", (".ai/codegen.md", ".ai/rules.md", "AGENTS.md", "CLAUDE.md"), ("rules",)
    ),
    "domain": Topic("Domain model", ".ai/model.md", (".ai/model.md",)),
    "contracts": Topic("Contracts", ".ai/contracts.md", (".ai/contracts.md", ".ai/workspace.yaml")),
    "decisions": Topic("Past decisions", ".ai/decisions.md", (".ai/decisions.md",), ("lessons",)),
    "task": Topic("This task", ".ai/decisions.md", (), ("ticket", "test plan")),
}
_PART_NAMES = {
    "map": "the codebase map",
    "rules": "the team's rules",
    "lessons": "the team's lessons",
    "ticket": "the ticket",
    "test plan": "the test plan",
}
_NO_SOURCE = re.compile(r"(?:|none|n/?a|no|unknown|missing|not (?:needed|applicable|relevant|known))\.?", re.IGNORECASE)


class Gap(Value):
    topic: str
    question: str
    is_needed: bool


class Knowledge(Value):
    sources: dict[str, list[str]] = {}  # By topic, and only what was really sent.
    unsent: list[str] = []  # What the model named as a source without having seen it.
    gaps: list[Gap] | None = None  # None if the model did not say.

    @property
    def questions(self) -> list[Gap]:
        return [gap for gap in self.gaps or [] if gap.is_needed][:MAX_QUESTIONS]


class Answer(Value):
    topic: str
    questions: list[str]
    text: str  # Empty for "use your judgement".


def _topic_of(claim: Any) -> str:
    return next((topic for topic in TOPICS if topic.removesuffix("s") in text_of(claim).lower()), "task")


def _gap(claim: Any) -> Gap:
    fields = mapping_of(claim) or {"question": claim}
    question = text_of(fields.get("question"))
    # A team need not keep an .ai/ folder, so neither asking for one nor naming a bare topic stops the work.
    is_needed = " " in question and not re.search(r"(?<!\w)\.ai\b", question)
    is_needed &= str(fields.get("needed")).lower() != "false"
    return Gap(topic=_topic_of(fields.get("topic") or question), question=question, is_needed=is_needed)


def read_knowledge(claim: Any, sent: SentSources) -> Knowledge:
    sources = {
        name: [path for path in topic.files if path in sent.files]
        + [_PART_NAMES[part] for part in topic.parts if part in sent.others]
        for name, topic in TOPICS.items()
    }
    unsent = []
    for topic, named in mapping_of(mapping_of(claim).get("known")).items():
        for source in (one.strip() for text in texts_of(named) for one in text.split(",")):
            if sent.has(source):
                sources[_topic_of(topic)].append(_PART_NAMES.get(source.lower(), source))
            elif not _NO_SOURCE.fullmatch(source) and re.search(r"\w\.\w", source):
                unsent.append(source)
    is_given = bool({"known", "missing"} & set(mapping_of(claim)))
    gaps = [gap for gap in map(_gap, list_of(mapping_of(claim).get("missing"))) if gap.question]
    return Knowledge(
        sources={topic: list(dict.fromkeys(found)) for topic, found in sources.items()},
        unsent=list(dict.fromkeys(unsent)),
        gaps=list(dict.fromkeys(gaps)) if is_given else None,
    )


def _reasons(knowledge: Knowledge, answers: Sequence[Answer]) -> list[Reason]:
    asked = [question for answer in answers for question in answer.questions]
    reasons: list[Reason] = []
    for gap in knowledge.gaps or []:
        if gap in knowledge.questions and not answers:  # A ticket is asked once.
            reasons.append((Status.BLOCK, gap.question))
        elif gap.question not in asked:
            reasons.append((Status.FLAG, f"Not known, and not asked: {gap.question}"))
    for answer in answers:
        if not answer.text:
            reasons += [(Status.FLAG, f"Left to the model's judgement: {question}") for question in answer.questions]
    if answered := sum(len(answer.questions) for answer in answers if answer.text):
        reasons.append((Status.PASS, f"A person answered {counted(answered, 'question')}."))
    if knowledge.unsent:
        reasons.append((Status.FLAG, f"The model relies on what it was not sent: {listed(knowledge.unsent)}."))
    return reasons


def judge_context(knowledge: Knowledge | None, policy: Policy, answers: Sequence[Answer] = ()) -> Outcome:
    known = knowledge or Knowledge()
    reasons = policy.applied_to("context", _reasons(known, answers))
    if not reasons and known.gaps is None:
        reasons = [(Status.NOT_ASSESSED, "No model has said whether anything is missing.")]
    topics = [
        {
            "label": topic.label,
            "sources": known.sources.get(name, [])
            + ["the answers"] * any(answer.text and answer.topic == name for answer in answers),
        }
        for name, topic in TOPICS.items()
    ]
    details = {"topics": topics if knowledge else [], "answers": [answer.model_dump() for answer in answers]}
    return Outcome.of("context", reasons or [(Status.PASS, "Nothing that the work needs is missing.")], details)
