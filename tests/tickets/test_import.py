import io
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from playwright.sync_api import expect

from quad.core.errors import Forbidden, InvalidInput, NotFound
from quad.jobs.services import cancel_job
from quad.models import Job
from tests.support.factories import RepositoryFactory
from tests.support.jobs import finish, run_jobs
from tickets.importing import files
from tickets.importing.exports import read_export
from tickets.importing.services import start_import, upload_file
from tickets.importing.tasks import remove_old_uploads
from tickets.models import Ticket, Upload
from tickets.services import create_subtask, create_ticket, update_ticket

EXPORTS = Path(__file__).parent / "exports"


@pytest.fixture
def repository(acme):
    return RepositoryFactory(organization=acme, name="shop")


@pytest.fixture
def bring(repository, teammate):
    def bring(text, actor=teammate):
        export = read_export(text.encode())
        return files.import_export(repository=repository, export=export, name="list.csv", actor=actor)

    return bring


def counts(report):
    return report["created"], report["updated"], report["unchanged"]


def named(original_key):
    return Ticket.objects.get(original_key=original_key)


def family():
    rows = Ticket.objects.values_list("original_key", "key", "parent__key", "part_of__key")
    return {original: tuple(rest) for original, *rest in rows}


def test_a_jira_export_keeps_its_fields_and_all_three_levels(bring, api, teammate, client_as):
    teammate.user.name = "Zoë Müller"
    teammate.user.save()
    assert counts(bring((EXPORTS / "jira.csv").read_text())) == (4, 0, 0)
    assert family() == {
        "WEB-10": ("SHOP-1", None, "SHOP-2"),
        "WEB-12": ("SHOP-1-1", "SHOP-1", None),
        "WEB-1": ("SHOP-2", None, None),
        "WEB-13": ("SHOP-3", None, None),
    }
    story = api.get("/api/tickets/SHOP-1")
    (tax,) = story["subtasks"]
    assert (story["ticket_type"], story["status"], story["part_of"]) == ("story", "todo", "SHOP-2")
    assert (tax["original_key"], tax["priority"], tax["labels"]) == ("WEB-12", "critical", ["tax", "back-end"])
    assert tax["assignee"] == "teammate@example.com"
    epic = client_as(teammate).get("/o/acme/tickets/SHOP-2").text
    assert "imported this from list.csv, where it had type Epic" in epic
    assert 'title="Checkout">SHOP-1<' in epic


@pytest.mark.parametrize("name", ["jira.csv", "linear.csv", "github.tsv", "plain.csv"])
def test_importing_the_same_file_again_changes_nothing(bring, name):
    created = bring((EXPORTS / name).read_text())["created"]
    before = list(Ticket.objects.values())
    assert counts(bring((EXPORTS / name).read_text())) == (0, 0, created)
    assert list(Ticket.objects.values()) == before


def test_numbering_goes_on_around_an_import(bring, repository, teammate):
    create_ticket(repository=repository, actor=teammate, title="Before")
    bring("Key,Title,Parent\nA,One,\nB,Two,A\n")
    assert create_ticket(repository=repository, actor=teammate, title="After").key == "SHOP-3"
    step = create_subtask(parent=named("A"), actor=teammate, title="Step")
    assert (step.key, step.order) == ("SHOP-2-2", 2)


def test_a_later_import_writes_only_what_the_source_has_changed(bring, teammate):
    bring("Key,Title,Status,Priority,Labels\nA-1,One,To do,Low,a;b\n")
    created_at = named("A-1").created_at
    update_ticket(ticket=named("A-1"), actor=teammate, status="in_review", labels=["a", "b", "mine"])
    assert counts(bring("Key,Title,Status,Priority,Labels\nA-1,Uno,To do,High,b;c\n")) == (0, 1, 0)
    ticket = named("A-1")
    assert (ticket.title, ticket.priority, ticket.status) == ("Uno", "high", "in_review")
    assert (ticket.labels, ticket.created_at) == (["b", "mine", "c"], created_at)
    assert ticket.history.get(field="title").summary == "set the title to Uno, following list.csv"


def test_a_missing_column_leaves_its_field_alone(bring):
    bring("Key,Title,Description,Labels,Parent\nA,One,,,\nB,Two,Words,x,A\n")
    assert counts(bring("Key,Title\nB,Two\n")) == (0, 0, 1)
    assert (named("B").description, named("B").labels, named("B").parent) == ("Words", ["x"], named("A"))


def test_rows_without_keys_are_known_by_title_and_namesakes_by_their_text(bring):
    bring("Title,Description,Status\nTidy,Kitchen,To do\nTidy,Garden,To do\n")
    report = bring("Title,Description,Status\nTidy,Attic,To do\nTidy,Garden,Done\nTidy,Kitchen,To do\n")
    assert counts(report) == (1, 1, 1)
    assert list(Ticket.objects.values_list("description", "status")) == [
        ("Kitchen", "todo"),
        ("Garden", "done"),
        ("Attic", "todo"),
    ]


def test_a_row_that_gains_a_key_stays_the_same_ticket(bring):
    bring("Title\nOne\n")
    assert counts(bring("Key,Title\nA-1,One\n")) == (0, 1, 0)
    assert counts(bring("Key,Title\nA-1,Uno\n")) == (0, 1, 0)
    assert Ticket.objects.get().title == "Uno"


def test_another_list_with_the_same_row_numbers_overwrites_nothing(bring):
    bring("ID,Title\n" + "".join(f"{number},Shop {number}\n" for number in range(1, 7)))
    with pytest.raises(InvalidInput, match="Row 2 has the key 1, which an earlier import gave to “Shop 1”"):
        bring("ID,Title\n" + "".join(f"{number},Office {number}\n" for number in range(1, 9)))
    assert Ticket.objects.count() == Ticket.objects.filter(title__startswith="Shop").count() == 6


def test_a_parent_may_come_in_an_earlier_or_a_later_file(bring):
    header = "Summary,Issue key,Issue id,Parent\n"
    assert "parent is not in the file: 1, from row 2" in bring(header + "Early,W-2,102,101\n")["notes"][0]
    bring(header + "Parent,W-1,101,\n")
    bring(header + "Late,W-3,103,101\n")
    assert [subtask.key for subtask in named("W-1").subtasks.all()] == ["SHOP-1", "SHOP-2-1"]


def test_a_ticket_follows_its_parent_and_keeps_its_key(bring):
    rows = "Key,Title,Parent\nA,One,\nB,Two,\nC,Three,{}\n"
    bring(rows.format("A"))
    assert counts(bring(rows.format("B"))) == (0, 1, 2)
    assert family()["C"] == ("SHOP-1-1", "SHOP-2", None)
    bring(rows.format(""))
    assert family()["C"] == ("SHOP-1-1", None, None)


def test_subtasks_never_nest_and_a_ticket_under_way_is_not_moved(bring, acme):
    bring("Key,Title,Parent\nA,One,\nB,Two,A\nC,Three,\n")
    Job.objects.create(organization=acme, subject=named("C").job_subject)
    bring("Key,Title,Parent\nD,Four,B\nE,Five,\nA,One,E\nC,Three,E\n")
    assert family() == {
        "A": ("SHOP-1", None, "SHOP-4"),
        "B": ("SHOP-1-1", "SHOP-1", None),
        "C": ("SHOP-2", None, "SHOP-4"),
        "D": ("SHOP-3", None, "SHOP-1-1"),
        "E": ("SHOP-4", None, None),
    }


def test_an_assignee_must_be_a_member_and_is_not_notified(bring, owner, outsider):
    report = bring("Key,Title,Assignee\nA,One,OWNER@example.com\nB,Two,outsider@example.com\n")
    assert (named("A").assignee, named("B").assignee) == (owner.user, None)
    assert "such as outsider@example.com" in report["notes"][0]
    assert not owner.notifications.exists()


def test_a_viewer_cannot_import(bring, viewer):
    with pytest.raises(Forbidden):
        bring("Title\nOne\n", viewer)


def test_two_hundred_rows_cost_as_many_queries_as_two(bring):
    def queries(prefix, count, title):
        rows = (f"{prefix}{n},{title} {n},\n{prefix}{n}s,{title} step,{prefix}{n}\n" for n in range(count))
        with CaptureQueriesContext(connection) as captured:
            bring("Key,Title,Parent\n" + "".join(rows))
        return len(captured)

    assert queries("A", 1, "New") == queries("B", 100, "New")
    assert queries("A", 1, "Changed") == queries("B", 100, "Changed")


def test_an_import_that_is_cancelled_at_the_last_moment_leaves_nothing(repository, teammate, monkeypatch):
    upload = upload_file(repository=repository, name="list.csv", content=b"Title\nOne\n", actor=teammate)
    job, save_items = start_import(upload=upload, meanings={}, actor=teammate), files.save_items

    def cancel_and_save(**arguments):
        monkeypatch.undo()
        cancel_job(job=job, actor=teammate)
        return save_items(**arguments)

    monkeypatch.setattr(files, "save_items", cancel_and_save)
    assert finish(job).state != "done"
    assert not Ticket.objects.exists()


def test_uploads_are_kept_for_a_day(repository, teammate):
    old, new = (upload_file(repository=repository, name="a", content=b"Title\nA", actor=teammate) for _ in range(2))
    run_jobs()
    Upload.objects.filter(pk=old.pk).update(created_at=timezone.now() - timedelta(hours=25))
    remove_old_uploads()
    assert Upload.objects.get() == new


def command(*arguments):
    printed = io.StringIO()
    call_command("import_tickets", *map(str, arguments), stdout=printed)
    return printed.getvalue().strip()


def test_the_command_previews_imports_and_takes_meanings(repository, tmp_path, capsys):
    (path := tmp_path / "list.csv").write_text("Title,Status\nOne,Blocked\n")
    assert command("acme/shop", path, "--dry-run").startswith("acme/shop: 1 created, 0 updated, 0 unchanged (dry run")
    assert "unknown status “Blocked”: 1" in capsys.readouterr().err
    assert not Ticket.objects.exists()
    assert command("acme/shop", path) == "acme/shop: 1 created, 0 updated, 0 unchanged"
    assert command("acme/shop", path, "--map", "status:Blocked=todo") == "acme/shop: 0 created, 1 updated, 0 unchanged"
    assert Ticket.objects.get().status == "todo"


def test_the_command_names_what_is_wrong(repository, tmp_path):
    with pytest.raises(NotFound, match="one of: acme/shop"):
        command("acme/other", EXPORTS / "plain.csv")
    with pytest.raises(InvalidInput, match=r"Cannot read .*No such file"):
        command("acme/shop", tmp_path / "missing.csv")
    with pytest.raises(InvalidInput, match="the status must be one of backlog"):
        command("acme/shop", EXPORTS / "plain.csv", "--map", "status:Blocked=stuck")


def send(client, repository, content):
    return client.post("/o/acme/import", {"repository": repository.pk, "file": SimpleUploadedFile("a.csv", content)})


def test_the_page_says_why_a_file_is_refused_and_will_not_import_it(repository, teammate, client_as, settings):
    client = client_as(teammate)
    url = send(client, repository, b"Title,Status\nOne,Done\n,Done\n").url
    run_jobs()
    assert "Row 3 has no title" in client.get(url).text
    client.post(url)
    assert not Job.objects.filter(kind="tickets.import").exists()
    settings.MAX_IMPORT_BYTES = 5
    assert "QUAD_MAX_IMPORT_BYTES" in send(client, repository, b"Title\nOne\n").text


def test_a_person_previews_a_file_explains_a_word_and_imports(site, repository, teammate):
    page = site.open("/o/acme/", teammate)
    page.get_by_role("link", name="Import tickets").click()
    content = "Title;Status\n<b>Café</b> menu;Blocked\nOpening hours;Done\n".encode("cp1252")
    page.get_by_label("File").set_input_files({"name": "list.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("cell", name="<b>Café</b> menu")).to_be_visible()
    page.get_by_label("Status “Blocked”").select_option("In progress")
    page.get_by_role("button", name="Import 2 tickets").click()
    page.get_by_role("link", name="See the tickets").click()
    expect(page.get_by_role("row", name="Café")).to_contain_text("In progress")


def test_a_blank_cell_erases_only_what_the_source_once_said(bring, teammate):
    bring("Key,Title\nA,One\n")
    update_ticket(ticket=named("A"), actor=teammate, description="Mine")
    for _ in range(2):
        assert counts(bring("Key,Title,Description\nA,One,\n")) == (0, 0, 1)
    bring("Key,Title,Description\nA,One,Theirs\n")
    assert named("A").description == "Theirs"
    bring("Key,Title,Description\nA,One,\n")
    assert named("A").description == ""


@pytest.mark.parametrize("rows", ["1,Desks\n2,Chairs\n", "1,Kick-off\n2,Chairs\n3,Lamps\n"])
def test_a_short_list_or_one_shared_title_does_not_pass_for_the_same_list(bring, rows):
    bring("ID,Title\n1,Kick-off\n2,Cart\n3,Tax\n")
    with pytest.raises(InvalidInput, match="If this is another list"):
        bring(f"ID,Title\n{rows}")
    assert counts(bring("ID,Title\n1,Kick-off\n2,Basket\n3,Tax\n")) == (0, 1, 2)
