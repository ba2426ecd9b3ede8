"""Drafts that were stored before there were proposals."""

from importlib import import_module

from django.apps import apps
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from quad.models import Job


def test_an_earlier_rename_is_discarded_whole(desk):
    desk.post("rename", path="README.md", new_path="GUIDE.md")
    desk.post("create", path="other.txt")
    desk.draft.files.update(moved_from="")

    import_module("gitops.migrations.0006_proposals").pair_renamed_files(apps, None)

    desk.post("discard", path="GUIDE.md")
    assert (desk.statuses, desk.text("README.md")) == ({"other.txt": "new"}, "# Shop\n")


def test_what_an_action_had_written_waits_for_accept(desk, acme):
    name = "0010_action_files_as_proposals"
    old = MigrationLoader(None).project_state(("agents", name)).apps
    actions, files = old.get_model("agents", "DraftAction"), old.get_model("agents", "ActionFile")
    with connection.schema_editor() as schema:
        schema.add_field(actions, actions._meta.get_field("made_an_empty_file"))
        schema.create_model(files)
    desk.post("create", path="test_new.py")
    job = Job.objects.create(organization=acme, kind="agents.editor_action", title="Generate tests", state="done")
    action = actions.objects.create(
        job_id=job.pk, draft_id=desk.draft.pk, preview_path="test_new.py", made_an_empty_file=True
    )
    action.files.create(path="test_new.py", mode="100644", content=b"assert True\n")

    import_module(f"agents.migrations.{name}").keep_unfinished_actions(old, None)
    files.objects.all().delete()  # The next migration drops their table.

    assert desk.statuses == {}
    desk.post(f"proposals/{desk.post('actions/finish', job_id=job.pk)['proposal']}/accept")
    assert desk.text("test_new.py") == "assert True\n"
