import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("indexing", "0002_uncompressed_blobs"),
    ]

    operations = [
        migrations.AddField(
            model_name="indexedcommit",
            name="paths",
            field=django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
        ),
        # Each index then counts as behind, and reads its commits again. It can be searched meanwhile.
        migrations.RunSQL("UPDATE indexing_index SET rules = ''", migrations.RunSQL.noop),
    ]
