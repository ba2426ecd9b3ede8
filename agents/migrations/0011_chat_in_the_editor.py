import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0010_action_files_as_proposals"),
    ]

    operations = [
        migrations.RemoveField(model_name="draftaction", name="made_an_empty_file"),
        migrations.AddField(
            model_name="chatmessage", name="commit", field=models.CharField(blank=True, default="", max_length=64)
        ),
        migrations.AddField(
            model_name="chatmessage",
            name="proposal",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="gitops.proposal"
            ),
        ),
        migrations.AddField(
            model_name="chatmessage",
            name="read_from",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="chatmessage",
            name="warnings",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="conversation",
            name="draft",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="gitops.editordraft"
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="is_private",
            field=models.BooleanField(default=False),
        ),
        migrations.DeleteModel(
            name="ActionFile",
        ),
    ]
