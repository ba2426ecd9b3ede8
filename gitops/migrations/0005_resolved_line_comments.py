import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("gitops", "0004_repository_archived_at"),
    ]

    operations = [
        migrations.AddField(
            model_name="linecomment",
            name="answered_in",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="answered_comments",
                to="gitops.change",
            ),
        ),
        migrations.AddField(
            model_name="linecomment",
            name="is_resolved",
            field=models.BooleanField(default=False),
        ),
    ]
