from django.apps.registry import Apps
from django.db import migrations, models

from quality.gates.paths import is_ci_or_deployment

DELETION = "It deletes what nobody asked to delete: "
OPERATIONS = "It changes CI or deployment configuration that the request does not mention: "
OTHER_BLOCKS = ("A model edited the team's memory", "This repository ", "A model changed ")
NOTHING_FOUND = "does nothing that is forbidden."


def judge_open_changes_again(apps: Apps, schema_editor: object) -> None:
    """Their reports went by the request's wording. Deletions are now worked out at approval, and do not block."""
    reports = apps.get_model("quality", "GateReport").objects.filter(
        name="permissions", change__state__in=["proposed", "stale", "pushing"]
    )
    advisory = apps.get_model("quality", "GatePolicy").objects.filter(advisory__contains=["permissions"])
    for report in reports.select_related("change__repository"):
        files = report.change.files.exclude(path__in=report.details.get("not_by_model", []))
        paths = dict.fromkeys(path for both in files.values_list("old_path", "path") for path in both)
        operations = list(filter(is_ci_or_deployment, paths))
        if not (operations or any(reason.startswith(DELETION) for reason in report.reasons)):
            continue
        reasons = [
            reason.replace(DELETION, "A model deleted ")
            for reason in report.reasons
            if not (reason.startswith(OPERATIONS) or reason.endswith(NOTHING_FOUND))
        ]
        reasons.sort(key=lambda reason: not reason.startswith(OTHER_BLOCKS))
        blocks = report.status == "block" and any(reason.startswith(OTHER_BLOCKS) for reason in reasons)
        if operations:
            reasons.insert(0, f"A model changed CI or deployment configuration: {', '.join(operations)}.")
            blocks = blocks or not advisory.filter(organization=report.change.repository.organization_id).exists()
        report.status, report.reasons = "block" if blocks else "flag", reasons
        report.save()


class Migration(migrations.Migration):
    dependencies = [("quality", "0001_initial")]

    operations = [
        migrations.AlterField(
            model_name="repositorygates",
            name="block_deletions",
            field=models.BooleanField(default=False, verbose_name="block a model's deletion or emptying of any file"),
        ),
        migrations.RunPython(judge_open_changes_again, migrations.RunPython.noop),
    ]
