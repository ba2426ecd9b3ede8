"""Which files of a change a person has marked as viewed."""

from gitops.changes.revisions import revisions_up_to
from gitops.models import Change, ChangeFile
from quad.models import Membership
from quality.review.models import ViewedFile


def viewed_paths(change: Change, member: Membership) -> set[str]:
    marks = ViewedFile.objects.filter(user=member.user, change__in=revisions_up_to(change))
    fingerprints = set(marks.values_list("fingerprint", flat=True))
    return {file.path for file in change.files.all() if file.fingerprint in fingerprints}


def mark_viewed(*, file: ChangeFile, actor: Membership, is_viewed: bool) -> None:
    if is_viewed:
        ViewedFile.objects.get_or_create(change=file.change, user=actor.user, fingerprint=file.fingerprint)
    else:
        marks = ViewedFile.objects.filter(change__in=revisions_up_to(file.change), user=actor.user)
        marks.filter(fingerprint=file.fingerprint).delete()
