"""Nobody is offered what they would be refused, and those who must act are told."""

from django.utils import timezone

from gitops.models import PullRequest, Repository
from quad.models import Job, Notification
from quality.evidence.models import Evidence
from tests.support.jobs import run_jobs
from tests.support.replies import APPROVE

APPROVING = "Approve and push</button>"


def test_approve_is_offered_only_to_those_who_may(change, client_as, viewer, teammate, maintainer):
    def pages():
        return [client_as(member).get(change.get_absolute_url()).text for member in (viewer, teammate, maintainer)]

    assert [APPROVING in page for page in pages()] == [False, True, True]
    Evidence.objects.update(verdict="failed")
    assert [APPROVING in page for page in pages()] == [False, False, True]
    assert "Only a maintainer can approve" in pages()[1]
    Repository.objects.update(archived_at=timezone.now())
    assert not any(words in page for page in pages() for words in (APPROVING, "Run tests", "Request changes"))


def test_only_a_maintainer_is_offered_a_failed_merge_again(api, change, client_as, teammate, maintainer):
    api.post(APPROVE, message_id=change.pk, create_pr=True)
    url = PullRequest.objects.get().get_absolute_url()
    client_as(maintainer).post(f"{url}/merge", {"head_commit": "0" * 40})
    run_jobs()
    assert Job.objects.get(kind="gitops.merge").state == "failed"
    assert ["Try again" in client_as(member).get(url).text for member in (teammate, maintainer)] == [False, True]


def test_maintainers_hear_once_of_a_developers_pull_request(api, change, owner, maintainer, viewer):
    for _ in range(2):
        api.post(APPROVE, message_id=change.pk, create_pr=True)
    told = Notification.objects.filter(url=PullRequest.objects.get().get_absolute_url())
    assert sorted(told.values_list("member", flat=True)) == sorted([owner.pk, maintainer.pk])


def test_nobody_is_told_of_a_pull_request_that_its_opener_can_merge(api_as, change, owner, maintainer):
    api_as(maintainer).post(APPROVE, message_id=change.pk, create_pr=True)
    assert not Notification.objects.filter(url=PullRequest.objects.get().get_absolute_url()).exists()
