"""What a reviewer does beside approving."""

from gitops.models import Change
from quad.models import Role
from quality.review.services import reject_change
from tests.support.scene import on_the_open_change

MIN_ROLE = {
    Role.VIEWER: "agents:fix_offer quality:mark_viewed",
    Role.DEVELOPER: """
        quality:undo_reject quality:resolve_comment quality:save_review_text quality:reset_review_text
        quality:open_pull_request quality:edit_pull_request
    """,
}


def rejected_change(scene):
    change = Change.objects.get(pk=scene.open_change.pk)  # The scene's own is shared, and must stay open.
    reject_change(change=change, actor=scene.repository.organization.memberships.get(role=Role.DEVELOPER))
    return {"change_id": scene.open_change.pk}


def first_file(scene):
    return {"change_id": scene.open_change.pk, "file": scene.open_change.files.first().pk, "is_viewed": "on"}


REQUESTS = {
    "quality:undo_reject": rejected_change,
    "quality:mark_viewed": first_file,
    "quality:save_review_text": on_the_open_change(commit_body="Why."),
    "quality:edit_pull_request": {"pull_request_title": "Ship fifty free"},
}
