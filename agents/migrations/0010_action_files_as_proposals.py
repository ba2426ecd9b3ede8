from typing import Any

from django.db import migrations

FILE_FIELDS = ("path", "mode", "old_mode", "content", "old_content")


def keep_unfinished_actions(apps: Any, schema_editor: Any) -> None:
    """What an action had written, and no editor had fetched, waits for Accept. Its empty placeholder file goes."""
    proposals, drafted = (apps.get_model("gitops", name).objects for name in ("Proposal", "DraftFile"))
    for action in apps.get_model("agents", "DraftAction").objects.select_related("job"):
        if action.made_an_empty_file:
            drafted.filter(draft=action.draft_id, path=action.preview_path, old_mode="", content=b"").delete()
            action.preview_path = ""
            action.save(update_fields=["preview_path"])
        if files := list(action.files.values(*FILE_FIELDS)):
            proposal = proposals.create(draft_id=action.draft_id, job_id=action.job_id, title=action.job.title)
            for file in files:
                proposal.files.create(**file)


class Migration(migrations.Migration):
    dependencies = [("agents", "0009_name_past_callers"), ("gitops", "0006_proposals")]

    operations = [migrations.RunPython(keep_unfinished_actions, migrations.RunPython.noop)]
