# ruff: noqa: F811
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
from tests.browser.walking import axe, faults_of  # noqa: F401
from tests.support.importing import bring, counts, named, repository  # noqa: F401
from tests.support.jobs import finish, run_jobs
from tickets.importing import files
from tickets.importing.services import start_import, upload_file
from tickets.importing.tasks import remove_old_uploads
from tickets.models import Ticket, Upload
from tickets.services import create_subtask, create_ticket, update_ticket

EXPORTS = Path(__file__).parent / "exports"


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


@pytest.mark.parametrize("name", ["jira.csv", "linear.csv", "github.tsv", "azure.csv", "plain.csv"])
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
        rows = (f"{prefix}{n},Task {n}{title},\n{prefix}{n}s,A step{title},{prefix}{n}\n" for n in range(count))
        with CaptureQueriesContext(connection) as captured:
            bring("Key,Title,Parent\n" + "".join(rows))
        return len(captured)

    assert queries("A", 1, "") == queries("B", 100, "")
    assert queries("A", 1, "!") == queries("B", 100, "!")


def test_an_import_that_is_cancelled_at_the_last_moment_leaves_nothing(repository, teammate, monkeypatch):
    upload = upload_file(repository=repository, name="list.csv", content=b"Title\nOne\n", actor=teammate)
    job, save_rows = start_import(upload=upload, choices=files.Choices(), actor=teammate), files.save_rows

    def cancel_and_save(**arguments):
        monkeypatch.undo()
        cancel_job(job=job, actor=teammate)
        return save_rows(**arguments)

    monkeypatch.setattr(files, "save_rows", cancel_and_save)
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


def test_the_command_asks_for_a_column_or_a_list_and_takes_the_answer(repository, tmp_path, capsys):
    (path := tmp_path / "list.csv").write_text("#,Name,Task,Status\n1,Ann,Kick-off,Done\n2,Bo,Cart,\n3,Cy,Tax,\n")
    with pytest.raises(InvalidInput, match=r"“Name” or “Task”\? Say which with --column title=NAME"):
        command("acme/shop", path)
    with pytest.raises(InvalidInput, match=r"no column “Job”\. It has “#”, “Name”"):
        command("acme/shop", path, "--column", "title=Job")
    with pytest.raises(InvalidInput, match="write one of title, description"):
        command("acme/shop", path, "--column", "colour=Name")
    command("acme/shop", path, "--column", "title=task", "--column", "status=")
    assert (named("1").title, named("1").status) == ("Kick-off", "backlog")
    assert repository.imports.get().get_absolute_url() in capsys.readouterr().err
    path.write_text("#,Task\n1,Kick-off\n2,Desks\n3,Lamps\n")
    with pytest.raises(InvalidInput, match="--list same or --list new"):
        command("acme/shop", path)
    assert "0 created, 2 updated" in command("acme/shop", path, "--list", "same", "--dry-run")
    assert "3 created, 0 updated" in command("acme/shop", path, "--list", "new")


def test_choices_that_were_not_previewed_are_previewed_first(repository, teammate, client_as):
    client = client_as(teammate)
    url = send(client, repository, b"Title,Headline\nOne,Uno\n").url
    run_jobs()
    first = Job.objects.get(kind="tickets.preview")
    client.post(url, {"shown": first.pk, "title": "1", "import": ""})
    run_jobs()
    assert "Nothing has been imported yet. Check the preview" in client.get(url).text
    client.post(url, {"shown": first.pk, "title": "1", "import": ""})
    run_jobs()
    assert not Ticket.objects.exists()
    client.post(url, {"shown": Job.objects.first().pk, "title": "1", "import": ""})
    run_jobs()
    assert Ticket.objects.get().title == "Uno"


def test_a_person_picks_columns_and_a_list_imports_and_undoes(site, bring, teammate, axe):
    bring("#,Title\n1,Kick-off\n2,Cart\n3,Tax\n", name="shop.csv")
    page = site.open("/o/acme/import", teammate)
    content = "#;Name;Task;Stage\n1;Ann;Kick-off;Done\n2;Bo;<b>Café</b> menu;Blocked\n3;Cy;Lamps;Done\n".encode(
        "cp1252"
    )
    page.get_by_label("File").set_input_files({"name": "office.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("Which column holds the tickets' titles: “Name” or “Task”?")).to_be_visible()
    expect(page.get_by_role("button", name="Import 3 tickets")).to_have_count(0)
    page.get_by_label("Title", exact=True).select_option("Task")
    page.get_by_label("Status", exact=True).select_option("Stage")
    page.get_by_role("button", name="Update the preview").click()
    expect(page.get_by_text("Is this a newer export of “shop.csv”, or another list?")).to_be_visible()
    assert not list(faults_of(page, "import-question", axe))
    page.get_by_label("Another list").check()
    page.get_by_role("button", name="Update the preview").click()
    expect(page.get_by_role("cell", name="<b>Café</b> menu")).to_be_visible()
    page.get_by_label("Status “Blocked”").select_option("In progress")
    assert not list(faults_of(page, "import-preview", axe))
    page.get_by_role("button", name="Import 3 tickets").click()
    expect(page.get_by_role("link", name="See the tickets")).to_be_visible()
    menu = Ticket.objects.get(title__contains="Café")
    assert (menu.status, Ticket.objects.count()) == ("in_progress", 6)

    update_ticket(ticket=menu, actor=teammate, priority="high")
    page.get_by_role("link", name="Undo…").click()
    expect(page.get_by_role("listitem").filter(has_text="Café")).to_contain_text("set the priority to High")
    expect(page.locator("section", has_text="What will be deleted")).to_contain_text("Lamps")
    assert not list(faults_of(page, "import-undo", axe))
    page.get_by_role("button", name="Undo the import").click()
    expect(page.get_by_role("heading", name="What was kept")).to_be_visible()
    assert list(Ticket.objects.values_list("title", flat=True)) == ["Kick-off", "Cart", "Tax", "<b>Café</b> menu"]
    page = site.open("/o/acme/import", teammate)
    expect(page.get_by_role("link", name="Undone")).to_be_visible()
    assert not list(faults_of(page, "import-sources", axe))


def test_a_blank_cell_erases_only_what_the_source_once_said(bring, teammate):
    bring("Key,Title\nA,One\n")
    update_ticket(ticket=named("A"), actor=teammate, description="Mine")
    for _ in range(2):
        assert counts(bring("Key,Title,Description\nA,One,\n")) == (0, 0, 1)
    bring("Key,Title,Description\nA,One,Theirs\n")
    assert named("A").description == "Theirs"
    bring("Key,Title,Description\nA,One,\n")
    assert named("A").description == ""
