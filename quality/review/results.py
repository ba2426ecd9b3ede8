"""A change as the API gives it."""

from dataclasses import asdict
from typing import Any

from gitops.changes.diffs import FileDiff
from gitops.models import Change
from quality.evidence.services import evidence_for
from quality.gates.services import gates_of
from quality.review.removals import removals_in
from quality.review.usage import spending
from quality.validation.services import findings_for


def describe_change(change: Change) -> dict[str, Any]:
    """The diff is worked out from the stored files, so it is what would be committed, fixes included."""
    origin = change.suggestion
    loop = {"attempts": 1, "flags_between_attempts": []} | origin.fix_loop
    return {
        "message_id": change.pk,
        "url": change.get_absolute_url(),
        "state": change.state,
        "revision": change.revision,
        "suggestion": {
            **origin.claims,
            "files": [FileDiff(file).as_structured() for file in change.files.all()],
            "explanation": change.explanation,
            "validation_steps": change.validation_steps,
        },
        "is_recorded": origin.is_recorded,
        "evidence": evidence_for(change).as_data() | loop,
        "findings": [asdict(finding) for finding in findings_for(change)],
        "removals": [asdict(removal) for removal in removals_in(change)],
        "gates": gates_of(change),
        **spending(jobs=[origin.job_id]).as_data(),
    }
