from django.contrib.postgres.operations import TrigramExtension
from django.db import migrations
from pgvector.django import VectorExtension


class Migration(migrations.Migration):
    dependencies = [("quad", "0001_initial")]

    operations = [VectorExtension(), TrigramExtension()]
