import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("gitops", "0003_moved_models"),
        ("agents", "0004_rename_moved_tables"),
        ("quality", "0004_moved_models"),
    ]

    operations = [
        # agents.0004 has renamed the tables.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField(
                    model_name="draftaction",
                    name="draft",
                    field=models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="actions", to="gitops.editordraft"
                    ),
                ),
                migrations.DeleteModel(
                    name="DraftFile",
                ),
                migrations.DeleteModel(
                    name="EditorDraft",
                ),
                migrations.DeleteModel(
                    name="FollowUp",
                ),
                migrations.DeleteModel(
                    name="Suggestion",
                ),
                migrations.DeleteModel(
                    name="TicketPlan",
                ),
            ]
        ),
    ]
