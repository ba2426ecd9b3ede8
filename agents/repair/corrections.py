"""What a person told the model in order to get a revision, which may be worth a lesson."""

from dataclasses import dataclass

from agents.pipelines.tasks import revise_job
from gitops.models import Change, LineComment


@dataclass(frozen=True)
class Correction:
    text: str
    paths: list[str]  # The files whose lines were commented on.


def correction_behind(change: Change) -> Correction | None:
    run = change.suggestion.run
    if not (change.previous and run and run.job.kind == revise_job.name):
        return None
    comments = list(LineComment.objects.filter(file__change=change.previous).values_list("body", "file__path"))
    text = " ".join(filter(None, [run.job.arguments["message"], *(body for body, _ in comments)]))
    return Correction(text, sorted({path for _, path in comments})) if text else None
