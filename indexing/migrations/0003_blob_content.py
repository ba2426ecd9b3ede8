from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("indexing", "0002_index")]

    operations = [migrations.AddField(model_name="blob", name="content", field=models.BinaryField(default=b""))]
