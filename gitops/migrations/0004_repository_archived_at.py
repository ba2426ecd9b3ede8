from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("gitops", "0003_moved_models")]

    operations = [
        migrations.AddField(
            model_name="repository",
            name="archived_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
    ]
