"""Comments now carry over to later revisions. Those that a model has already answered must not be sent again."""

from typing import Any

from django.db import migrations


def resolve_answered_comments(apps: Any, schema_editor: Any) -> None:
    comments = apps.get_model("gitops", "LineComment").objects
    revised = apps.get_model("quality", "Suggestion").objects.filter(job__kind="agents.revise")
    for revision, previous in revised.values_list("change", "change__previous"):
        comments.filter(file__change=previous).update(is_resolved=True, answered_in=revision)


class Migration(migrations.Migration):
    dependencies = [("quality", "0007_reviews")]

    operations = [migrations.RunPython(resolve_answered_comments, migrations.RunPython.noop)]
