from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("quad", "0002_extensions"),
    ]

    operations = [
        migrations.AddField(
            model_name="jobevent",
            name="detail",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="jobevent",
            name="style",
            field=models.CharField(
                blank=True,
                choices=[("command", "Command"), ("diff", "Diff"), ("quote", "Quote")],
                db_default="",
                max_length=8,
            ),
        ),
        migrations.AlterField(
            model_name="jobevent",
            name="kind",
            field=models.CharField(
                choices=[("step", "Step"), ("text", "Text"), ("reset", "Reset"), ("update", "Update")],
                default="step",
                max_length=8,
            ),
        ),
    ]
