"""A question about a repository, and the calls that help to answer it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from django.db import models

from agents.gateway.activities import Activity
from agents.gateway.calls import ask, discard
from agents.gateway.models import Run
from agents.gateway.prompt import Part, Prompt
from gitops.git.trees import Tree
from gitops.models import Repository
from quad.core.errors import Forbidden, TooLarge, UpstreamFailed
from quad.jobs.running import RunningJob
from quad.security.masking import mask

MAX_SIDE_CALL_LENGTH = 4_000

T = TypeVar("T")


class Mode(models.TextChoices):
    """Each is also the name of an `Activity`."""

    KEYWORDS = "hyde_keywords", "By keywords"
    CODE = "hyde_code", "By example code"


@dataclass(frozen=True)
class Question:
    text: str
    mode: str = Mode.KEYWORDS
    limit: int = 10
    path: str = ""  # The file that the person has open.
    rerank: bool = False

    def as_brief_part(self) -> Part:
        """Of a pasted log, the start and the end are enough to search by."""
        text, half = mask(self.text), MAX_SIDE_CALL_LENGTH // 2  # A secret that is cut in two would not be known.
        return Part(f"# Question\n{text if len(text) <= 2 * half else f'{text[:half]} … {text[-half:]}'}", "question")


@dataclass(frozen=True)
class QuestionContext:
    """One job's work on a question."""

    job: RunningJob
    run: Run
    repository: Repository
    tree: Tree
    question: Question
    # What the person should know of how the answer came about.
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        self.warnings.append(message)
        self.job.report(message)

    def side_call(self, activity: Activity, prompt: Prompt, read: Callable[[str], T | None], instead: str) -> T | None:
        """What `read` makes of the reply. Where that is nothing, the person is told what happens `instead`."""
        try:
            reply = ask(self.job, self.run, activity.value, activity, prompt, cache=True)
        except (Forbidden, TooLarge, UpstreamFailed) as error:
            self.warn(f"{instead} {error.message}")
            return None
        if (value := read(mask(reply.text))) is None:
            discard(reply)
            self.warn(f"{instead} The model's reply could not be used.")
        return value
