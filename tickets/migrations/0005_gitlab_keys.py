"""A row with a GitLab address is now known by its whole project. Under its old key, the next import would repeat it."""

import re
from typing import Any

from django.db import migrations

ISSUE_URL = re.compile(r"https?://[^/\s]+/([\w./-]+)/-/(?:issues|work_items)/(\d+)/?(?:[?#]\S*)?")
MAX_KEY_LENGTH = 200


def rename_gitlab_keys(apps: Any, schema_editor: Any) -> None:
    origins, tickets = (apps.get_model("tickets", name).objects for name in ("Origin", "Ticket"))
    from_files = origins.filter(issue_number=None, stated__original_url__icontains="/-/")
    for pk, old_key, url in from_files.values_list("pk", "key", "stated__original_url"):
        if found := ISSUE_URL.fullmatch(url):
            project, number = found.groups()
            key, old_keys = f"{project}#{number}", (f"{project.rpartition('/')[2]}/-#{number}", number, f"#{number}")
            if old_key in map(str.upper, old_keys) and len(key) <= MAX_KEY_LENGTH:
                origins.filter(pk=pk).update(key=key.upper())
                tickets.filter(pk=pk).update(original_key=key)


class Migration(migrations.Migration):
    dependencies = [("tickets", "0004_search_within_words")]

    operations = [migrations.RunPython(rename_gitlab_keys, migrations.RunPython.noop)]
