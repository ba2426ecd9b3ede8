import pytest

from gitops.drafts.services import draft_on, draft_on_change
from gitops.models import Change
from quad.models import Job
from tests.support.jobs import finish
from tests.support.replies import IMPLEMENT, THE_FIX


class Desk:
    """One person's draft, through the calls that the page makes."""

    def __init__(self, client, draft):
        self.client, self.draft, self.url = client, draft, f"/o/acme/drafts/{draft.pk}"

    def _answer(self, response, status):
        assert response.status_code == status, response.text
        return response.json()

    def get(self, call, status=200, **query):
        return self._answer(self.client.get(f"{self.url}/{call}", query), status)

    def post(self, call, status=200, **fields):
        return self._answer(self.client.post(f"{self.url}/{call}", fields), status)

    def job(self, call, **fields):
        job_id = self.post(call, **fields)["job_id"]
        Job.objects.filter(kind__startswith="indexing.").delete()  # No job of the editor's needs the index.
        return finish(Job.objects.get(pk=job_id))

    def result(self, call, **fields):
        job = self.job(call, **fields)
        assert job.state == "done", job.error
        return job.result

    @property
    def state(self):
        return self.client.get(self.url).json()["state"]

    @property
    def statuses(self):
        return {file["path"]: file["status"] for file in self.state["files"]}

    def text(self, path):
        return self.get("file", path=path)["text"]

    def edit(self, path, old, new):
        file = self.get("file", path=path)
        assert old in file["text"]
        return self.post("write", path=path, text=file["text"].replace(old, new), version=file["version"])


@pytest.fixture
def desk_at(client_as, teammate):
    def desk_at(repository, branch="", member=teammate):
        return Desk(client_as(member), draft_on(member, repository, branch))

    return desk_at


@pytest.fixture
def desk(desk_at, repository):
    return desk_at(repository)


@pytest.fixture
def feature_desk(desk_at, remote, connect):
    remote.commit({"NOTES.md": "one\ntwo\nthree\nfour\nfive\n"}, branch="feature/notes")
    return desk_at(connect(remote), "feature/notes")


@pytest.fixture
def change(api, model, ticket):
    model.reply("implement", THE_FIX)
    return Change.objects.get(pk=api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"])


@pytest.fixture
def review_desk(change, client_as, teammate):
    return Desk(client_as(teammate), draft_on_change(teammate, change))
