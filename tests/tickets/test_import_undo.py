# ruff: noqa: F811
from datetime import timedelta

import pytest
from django.utils import timezone

from quad.core.errors import Conflict, Forbidden
from quad.models import Job
from quality.gates.assessments import lock_assessment
from tests.support.importing import bring, counts, named, repository  # noqa: F401
from tickets.importing.tasks import remove_what_can_no_longer_be_undone
from tickets.importing.undoing import Undo, undo_import
from tickets.models import Import, ImportedRow, Ticket
from tickets.services import add_comment, attach_file, create_subtask, delete_ticket, update_ticket

FIRST = "Key,Title,Status,Labels,Assignee,Parent\nA,One,To do,a,,\nB,Two,To do,,,A\nC,Three,To do,,,\n"
SECOND = """Key,Title,Status,Labels,Assignee,Parent
A,Uno,Done,b,teammate@example.com,
B,Two,To do,,,D
C,Three,To do,,,
D,Four,,,,
"""


@pytest.fixture
def undo(teammate):
    def undo(report):
        record = Import.objects.get(pk=report["import_id"])
        announced = Undo(record).report()
        assert undo_import(record=record, actor=teammate) == announced
        return announced["deleted"], announced["restored"], {row["title"]: row["reason"] for row in announced["kept"]}

    return undo


def state():
    fields = ("key", "title", "status", "labels", "assignee", "parent", "part_of", "order", "origin__stated")
    return list(Ticket.objects.order_by("pk").values_list(*fields))


def test_undoing_each_import_in_turn_leaves_what_was_there_before(bring, undo):
    first = bring(FIRST)
    before = state()
    assert undo(bring(SECOND)) == (1, 2, {})
    assert state() == before
    assert named("A").history.last().summary.startswith("undid the import of list.csv, which put back the title")
    again = bring(SECOND)
    assert counts(again) == (1, 2, 1)
    undo(again)
    assert undo(first) == (3, 0, {})
    assert not Ticket.objects.exists()


def test_whatever_was_done_to_a_new_ticket_keeps_it_and_its_family(bring, undo, teammate, acme):
    rows = ["Edited,", "Commented,", "Attached,", "Split,", "Running,", "Assessed,", "Untouched,", "Gone,"]
    rows += ["Step,Edited", "Epic,", "Story,Epic", "Done step,Story", "Other step,Story"]
    report, titled = bring("\n".join(["Title,Parent", *rows])), lambda title: Ticket.objects.get(title=title)
    update_ticket(ticket=titled("Edited"), actor=teammate, priority="high")
    update_ticket(ticket=titled("Done step"), actor=teammate, status="done")
    add_comment(ticket=titled("Commented"), actor=teammate, body="Mine")
    attach_file(ticket=titled("Attached"), actor=teammate, name="log.txt", content=b"Mine")
    create_subtask(parent=titled("Split"), actor=teammate, title="Mine")
    Job.objects.create(organization=acme, subject=titled("Running").job_subject)
    lock_assessment(titled("Assessed"))
    delete_ticket(ticket=titled("Gone"), actor=teammate)

    deleted, _, kept = undo(report)

    assert deleted == 2
    assert set(Ticket.objects.values_list("title", flat=True)) == {*kept, "Mine"}
    assert kept == {
        "Edited": f"{teammate} set the priority to High.",
        "Step": "It is a subtask of a ticket that has been changed or worked on.",
        "Commented": "It has comments.",
        "Attached": f"{teammate} attached log.txt.",
        "Split": "It is the parent of SHOP-4-1, which stays.",
        "Running": "Work on it has begun.",
        "Assessed": "Work on it has begun.",
        "Done step": f"{teammate} moved this to Done.",
        "Story": "It is the parent of SHOP-10-1, which stays.",
        "Epic": "It is the parent of SHOP-10, which stays.",
    }


def test_a_field_that_was_changed_since_is_kept_and_named(bring, undo, teammate, acme):
    bring(FIRST)
    second = bring(SECOND)
    update_ticket(ticket=named("A"), actor=teammate, title="Mine")
    Job.objects.create(organization=acme, subject=named("B").job_subject)
    assert undo(second)[2] == {
        "Mine": "Its title cannot be put back without undoing a later change.",
        "Two": "Its parent cannot be put back without undoing a later change.",
        "Four": "It is the parent of SHOP-1-1, which stays.",
    }
    assert (named("A").title, named("A").status, named("A").labels, named("B").parent) == (
        "Mine",
        "todo",
        ["a"],
        named("D"),
    )


def test_a_later_import_counts_as_a_change(bring, undo):
    first = bring(FIRST)
    bring(SECOND, name="newer.csv")
    deleted, _, kept = undo(first)
    assert (deleted, set(kept), "following newer.csv" in kept["Uno"]) == (1, {"Uno", "Two"}, True)


def test_an_import_is_undone_once_by_a_developer_within_thirty_days(bring, undo, viewer):
    undone, old = bring("Title\nOne\n"), bring("Title\nTwo\n")
    with pytest.raises(Forbidden):
        undo_import(record=Import.objects.first(), actor=viewer)
    undo(undone)
    with pytest.raises(Conflict, match="undone already"):
        undo(undone)
    Import.objects.update(created_at=timezone.now() - timedelta(days=31))
    remove_what_can_no_longer_be_undone()
    with pytest.raises(Conflict, match="for 30 days"):
        undo(old)
    assert (Ticket.objects.get().title, ImportedRow.objects.count()) == ("Two", 0)
