"""Writes today's schema, populated, as the next backup in this folder: bin/quad test tests/formats/make.py

Do it for each release that adds a migration. The backups that are here stay as they are.
"""

import sys
import zipfile
from pathlib import Path

from django.apps import apps

from agents.gateway.billing.credits import append
from agents.gateway.billing.models import CreditEntry
from agents.gateway.billing.spending import set_monthly_budget
from agents.setup.demo.loader import load_sample_project
from quad.core.home import OWN_APPS
from quad.runtime.backups import write_backup
from quad.security.keys import require_right_key
from tests.support.jobs import run_jobs
from tests.support.replies import ANALYZE, APPROVE, IMPLEMENT
from tests.test_every_url import things  # noqa: F401

FOLDER = Path(__file__).parent


def leave_out_pythons_place(file):
    """The tracebacks in test logs name it."""
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["database.sql"] = members["database.sql"].replace(sys.base_prefix.encode() + b"/lib/", b"/usr/lib/")
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_write_the_next_format(transactional_db, things, acme, api, ticket, maintainer, client_as):  # noqa: F811
    sample, client = load_sample_project(acme), client_as(maintainer)
    for key in sample.tickets.values_list("key", flat=True):
        has_subtasks = api.post(ANALYZE, ticket_id=key)["subtasks_created"]
        change = api.post(IMPLEMENT, ticket_id=key, action="implement_all" if has_subtasks else "")
        client.post(f"/o/acme/tickets/{key}/comments", {"body": "Grüße, 世界"})
    commit = api.post(APPROVE, message_id=change["message_id"], create_pr=True)["commit_sha"]
    client.post(f"/o/acme/pulls/{sample.name}/1/merge", {"head_commit": commit})
    set_monthly_budget(acme, 50)
    append(CreditEntry(organization=acme, amount_usd=20, note="A grant"))
    run_jobs()
    require_right_key()

    write_backup(file := FOLDER / f"{len(list(FOLDER.glob('*.zip'))) + 1}.zip")
    leave_out_pythons_place(file)
    own = [model for model in apps.get_models() if model._meta.app_label in OWN_APPS]
    print(f"Of {len(own)} models, these have no row:", *(one.__name__ for one in own if not one._base_manager.exists()))
    assert file.exists()
