"""What a model can be asked to do, and how capable a model each thing takes."""

from dataclasses import dataclass
from enum import StrEnum

from django.db import models


class Tier(models.TextChoices):
    SIMPLE = "simple"
    MEDIUM = "medium"
    COMPLEX = "complex"

    @property
    def rank(self) -> int:
        return list(Tier).index(self)

    def raised(self, steps: int) -> "Tier":
        return list(Tier)[min(self.rank + steps, len(Tier) - 1)]

    def at_most(self, limit: "Tier") -> "Tier":
        return self if self.rank <= limit.rank else limit


class Activity(models.TextChoices):
    """The value is sent as the X-Quad-Operation header."""

    ANALYZE = "analyze", "Analysis"
    IMPLEMENT = "implement", "Implementation"
    FIX = "fix", "Fix"
    DIAGNOSE = "diagnose", "Diagnosis"  # Only in stored operations: a fix brings its own diagnosis.
    SET_UP = "set_up", "Working out a test set-up"
    REFACTOR = "refactor", "Refactoring"
    TEST_PLAN = "test_plan", "Test plan"
    DOCS = "docs", "Documentation"
    CHAT = "chat", "Chat"
    SUMMARIZE = "summarize", "Summary"
    HYDE_CODE = "hyde_code", "Search by example code"
    HYDE_KEYWORDS = "hyde_keywords", "Search by keywords"
    RERANK = "rerank", "Search ranking"
    ANSWER = "answer", "Search answer"
    COMPLETE = "complete", "Completion"
    DOCUMENT = "document", "Documenting a symbol"
    GENERATE_TESTS = "generate_tests", "Test generation"
    EXPLAIN = "explain", "Explanation"
    SUGGEST_NAME = "suggest_name", "Name suggestion"
    IMPLEMENT_FUNCTION = "implement_function", "Implementing a function"
    COMMIT_MESSAGE = "commit_message", "Commit message"
    CUSTOM_ACTION = "custom_action", "Custom action"
    REVIEW = "review", "Pull request review"
    DRAFT_MEMORY = "draft_memory", "Drafting the .ai/ folder"
    REWORD = "reword", "Rewording a task for a replay"
    CONNECTION_TEST = "connection_test", "Connection test"


SWITCHABLE_ACTIVITIES = [one for one in Activity.choices if one[0] not in (Activity.CONNECTION_TEST, Activity.DIAGNOSE)]


class Effort(StrEnum):
    """How hard a model that can think is told to."""

    NONE = "none"
    LOW = "low"
    MEDIUM = "medium"


@dataclass(frozen=True)
class Profile:
    max_tokens: int
    # A budget may lower max_tokens this far. A shorter reply would be paid for and useless.
    useful_tokens: int
    # Set where the activity alone decides the tier.
    tier: Tier | None = None
    writes_code: bool = False
    effort: Effort = Effort.NONE


_CODE = Profile(16_000, 1500, writes_code=True, effort=Effort.MEDIUM)

PROFILES = {
    Activity.ANALYZE: Profile(4000, 800, effort=Effort.LOW),
    Activity.IMPLEMENT: _CODE,
    Activity.FIX: _CODE,
    Activity.SET_UP: _CODE,
    Activity.REFACTOR: _CODE,
    Activity.TEST_PLAN: Profile(4000, 800, effort=Effort.LOW),
    Activity.DOCS: Profile(8000, 800, effort=Effort.LOW),
    Activity.CHAT: Profile(8000, 500, effort=Effort.LOW),
    Activity.SUMMARIZE: Profile(1500, 300, Tier.SIMPLE),
    Activity.HYDE_CODE: Profile(800, 200, Tier.SIMPLE, writes_code=True),
    Activity.HYDE_KEYWORDS: Profile(400, 100, Tier.SIMPLE),
    Activity.RERANK: Profile(800, 200, Tier.SIMPLE),
    Activity.ANSWER: Profile(2000, 300, Tier.SIMPLE),
    Activity.COMPLETE: Profile(256, 32, Tier.SIMPLE, writes_code=True),
    Activity.DOCUMENT: Profile(1500, 300, Tier.SIMPLE),
    Activity.GENERATE_TESTS: _CODE,
    Activity.EXPLAIN: Profile(2000, 300, Tier.SIMPLE),
    Activity.SUGGEST_NAME: Profile(400, 100, Tier.SIMPLE),
    Activity.IMPLEMENT_FUNCTION: Profile(4000, 500, writes_code=True, effort=Effort.LOW),
    Activity.COMMIT_MESSAGE: Profile(500, 100, Tier.SIMPLE),
    Activity.CUSTOM_ACTION: Profile(8000, 500, effort=Effort.LOW),
    Activity.REVIEW: Profile(4000, 800, effort=Effort.MEDIUM),
    Activity.DRAFT_MEMORY: Profile(6000, 1000, effort=Effort.LOW),
    Activity.REWORD: Profile(2000, 500, effort=Effort.LOW),
    Activity.CONNECTION_TEST: Profile(200, 16, Tier.SIMPLE),
}
