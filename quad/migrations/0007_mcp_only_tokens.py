from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("quad", "0006_shared_cache"),
    ]

    operations = [
        migrations.AddField(
            model_name="apitoken",
            name="is_mcp_only",
            field=models.BooleanField(db_default=False, default=False, verbose_name="MCP only"),
        ),
    ]
