from typing import Any

from gitops.changes.services import Base, tree_of
from gitops.models import Change
from quad.core.errors import NotFound
from quad.jobs.models import Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quality.evidence.models import Evidence
from quality.evidence.verification import VerificationContext, judge


def _renames_in(change: Change | None) -> dict[str, str]:
    """A revision of QUAD's own rename still holds that rename."""
    while change:
        stored = Evidence.objects.filter(repository=change.repository, base_tree=change.base_tree, tree=change.tree)
        if renamed := stored.exclude(renamed={}).values_list("renamed", flat=True).first():
            return renamed
        change = change.previous
    return {}


def _last_judged(change: Change | None) -> list[str]:
    """The tree that a person's revision goes back to. One that a model wrote, perhaps afresh, is judged already."""
    while change:
        if change.repository.evidence.filter(base_tree=change.base_tree, tree=change.tree).exists():
            return [change.tree]
        change = change.previous
    return []


@job_kind("quality.validate", Queue.BATCH)
def validate(job: RunningJob) -> dict[str, Any]:
    change = Change.objects.filter(repository__organization=job.organization, pk=job.arguments["change_id"]).first()
    if change is None:
        raise NotFound("The change no longer exists.")
    ctx = VerificationContext(
        job, Base.of(change), tree_of(change), afresh=job.arguments["again"], built_on=_last_judged(change)
    )
    evidence = judge(ctx, quick=False, renamed=_renames_in(change))
    job.report(str(evidence))
    return {"message_id": change.pk, "evidence": evidence.as_data()}
