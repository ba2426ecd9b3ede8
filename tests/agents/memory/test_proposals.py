import pytest
from django.utils import timezone

from agents.memory.services import source_at
from gitops.changes.services import tree_of
from gitops.models import Change
from quad.core.errors import Conflict, Forbidden, InvalidInput
from quality.ai_folder.checks import check
from quality.ai_folder.entries import Entry
from quality.lessons.models import Lesson
from quality.review.memory_entries import propose_entries
from quality.review.memory_suggestions import propose_decisions, propose_pattern
from quality.review.tasks import start_rebase
from tests.support.jobs import result_of
from tests.support.replies import APPROVE


@pytest.fixture
def propose(repository, teammate):
    def propose(text="Money is in cents.", *, heading="Money", path=".ai/decisions.md", actor=teammate):
        return propose_entries(repository=repository, actor=actor, entries=[Entry(path, heading, text, [str(actor)])])

    return propose


def test_entries_gather_in_one_change_that_a_developer_can_approve(remembering, propose, merge, remote):
    before = remote.read(".ai/decisions.md")
    propose()
    change = propose("Times are in UTC.\n## Not a heading", heading="Time")
    assert propose() == change == Change.objects.get(state="proposed")
    merge(change)
    today = timezone.localdate()
    assert remote.read(".ai/decisions.md").removeprefix(before).decode() == (
        f"\n## {today}: Money\n\nParticipants: Teammate\n\nMoney is in cents.\n"
        f"\n## {today}: Time\n\nParticipants: Teammate\n\nTimes are in UTC.\n\\## Not a heading\n"
    )
    assert check(source_at(remembering, remembering.head_commit)) == []
    with pytest.raises(Conflict, match="already says that"):
        propose()


def test_a_rebased_entry_is_still_a_developers_to_approve(remembering, propose, merge, remote, teammate):
    change = propose()
    remote.commit({"other.txt": ""})
    merge(Change.objects.get(pk=result_of(start_rebase(change=change, actor=teammate))["message_id"]))
    assert b"Money is in cents." in remote.read(".ai/decisions.md")


def test_a_repository_with_no_folder_gets_the_one_file(propose):
    assert tree_of(propose(path=".ai/rules.md"))[".ai/rules.md"] == b"# Rules\n\n## Money\n\nMoney is in cents.\n"


def test_refusals(propose, viewer):
    with pytest.raises(InvalidInput, match="An entry can go in one of"):
        propose(path="../shop/tax.py")
    with pytest.raises(InvalidInput, match="needs a heading and some text"):
        propose(" ")
    with pytest.raises(Forbidden):
        propose(actor=viewer)
    assert not Change.objects.exists()


def test_an_approved_decision_is_proposed_from_the_review_page(remembering, implemented, api, client_as, maintainer):
    change, client = implemented(), client_as(maintainer)
    with pytest.raises(Conflict, match="Approve it first"):
        propose_decisions(change=change, actor=maintainer, numbers=[0])
    api.post(APPROVE, message_id=change.pk)
    assert "Propose for decisions.md" in client.get(change.get_absolute_url()).text
    response = client.post(f"/o/acme/memory/decisions/{change.pk}/propose", {"decision": ["0", "x", "7"]})
    proposed = Change.objects.get(state="proposed")
    assert response.url == proposed.get_absolute_url()
    text = tree_of(proposed)[".ai/decisions.md"].decode()
    assert f"Participants: Teammate, {maintainer}, QUAD\n\nFifty itself ships free.\n\nApproved with SHOP-1" in text
    assert "Totals include tax" not in text


def test_a_promoted_pattern_is_proposed_from_its_page(remembering, acme, client_as, teammate):
    lesson = Lesson.objects.create(organization=acme, problem="Floats for money", fix="Use Decimal.", origin="note")
    with pytest.raises(Conflict, match="Promote this lesson first"):
        propose_pattern(lesson=lesson, repository=remembering, actor=teammate)
    Lesson.objects.update(standing="pattern")
    client = client_as(teammate)
    assert "Propose for codegen.md" in client.get(lesson.get_absolute_url()).text
    client.post(f"/o/acme/memory/patterns/{lesson.pk}/propose", {"repository": "shop"})
    assert tree_of(Change.objects.get())[".ai/codegen.md"].endswith(b"Floats for money\n- Instead: Use Decimal.\n")


def test_a_pattern_from_a_restricted_file_is_refused(repository, acme, teammate):
    fields = {"problem": "A leak", "origin": "fix", "standing": "pattern", "derived_from": [".env"]}
    with pytest.raises(Conflict, match=r"written from \.env"):
        propose_pattern(lesson=acme.lessons.create(**fields), repository=repository, actor=teammate)


@pytest.mark.parametrize("path", [".ai/decisions.md", ".ai/model.md"])
def test_one_answer_to_several_questions_is_kept_once_for_each(repository, teammate, propose, merge, path):
    merge(propose("Yes", heading="Is tax included?", path=path))
    long = "Of all the things " * 8
    questions = ["Is tax included?", "Abroad too?", f"{long}at home?", f"{long}abroad?"]
    entries = [Entry(path, question, "Yes", ["Ada"]) for question in questions * 2]
    text = tree_of(propose_entries(repository=repository, actor=teammate, entries=entries))[path].decode()
    assert [text.count(question) for question in questions] == [1, 1, 1, 1]
    assert text.count("\nYes\n") == 4
