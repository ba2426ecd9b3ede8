import django.contrib.postgres.indexes
import django.db.models.functions.text
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tickets", "0003_undoable_imports")]

    operations = [
        migrations.RemoveIndex(
            model_name="ticket",
            name="tickets_by_title",
        ),
        migrations.RemoveIndex(
            model_name="ticket",
            name="tickets_by_word",
        ),
        migrations.AddIndex(
            model_name="ticket",
            index=django.contrib.postgres.indexes.GinIndex(
                django.contrib.postgres.indexes.OpClass(
                    django.db.models.functions.text.Upper(
                        django.db.models.functions.text.Concat(
                            models.Value(" "),
                            "title",
                            models.Value(" "),
                            "description",
                            output_field=models.TextField(),
                        )
                    ),
                    name="gin_trgm_ops",
                ),
                name="tickets_by_text",
            ),
        ),
    ]
