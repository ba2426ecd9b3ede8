from django.db import migrations

STORAGE = "ALTER TABLE indexing_blob ALTER COLUMN postings SET STORAGE {0}, ALTER COLUMN content SET STORAGE {0}"


class Migration(migrations.Migration):
    dependencies = [("indexing", "0001_initial")]

    # Postings are mostly hashes and content is compressed already, so trying to compress them only costs time.
    operations = [migrations.RunSQL(STORAGE.format("EXTERNAL"), STORAGE.format("EXTENDED"))]
