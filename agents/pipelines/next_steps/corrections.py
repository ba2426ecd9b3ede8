"""What a person told the model in order to get a revision, which may be worth a lesson."""

from dataclasses import dataclass

from agents.pipelines.tasks import revise_job
from gitops.models import Change


@dataclass(frozen=True)
class Correction:
    text: str
    paths: list[str]  # The files whose lines were commented on.


def correction_behind(change: Change) -> Correction | None:
    job = change.suggestion.job
    if not (change.previous and job and job.kind == revise_job.name):
        return None
    comments = list(change.answered_comments.values_list("body", "file__path"))
    text = " ".join(filter(None, [job.arguments["message"], *(body for body, _ in comments)]))
    return Correction(text, sorted({path for _, path in comments})) if text else None
