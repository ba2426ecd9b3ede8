from django.contrib.postgres.operations import TrigramExtension
from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("tickets", "0002_ticket_original_key_ticket_original_url_and_more"), ("quad", "0002_pgvector")]

    operations = [TrigramExtension()]
