import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("agents", "0007_replay"), migrations.swappable_dependency(settings.AUTH_USER_MODEL)]

    operations = [
        migrations.AddField(
            model_name="provider",
            name="has_answered",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="providermodel",
            name="images",
            field=models.BooleanField(
                blank=True,
                help_text="If unknown, the price list or the connection test says. Tickets with images prefer such a model.",
                null=True,
                verbose_name="sees images",
            ),
        ),
        migrations.AddField(
            model_name="operation",
            name="user",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(fields=["user", "organization"], name="operations_of_user"),
        ),
    ]
