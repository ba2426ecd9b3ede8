from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("quad", "0003_job_event_details"),
    ]

    operations = [
        migrations.AddField(
            model_name="apitoken",
            name="expires_at",
            field=models.DateTimeField(blank=True, null=True, verbose_name="expires"),
        ),
        migrations.AddField(
            model_name="apitoken",
            name="is_read_only",
            field=models.BooleanField(db_default=False, default=False, verbose_name="read-only"),
        ),
    ]
