"""What each release stored opens, whole, in this one. `make.py` writes the backups."""

import json
import re
import zipfile
from pathlib import Path

import pytest

from quad.jobs.registry import KINDS
from tests.support.instance import Instance

BACKUPS = sorted(Path(__file__).parent.glob("*.zip"))
MOVED_TABLES = {f"agents_{name}": f"gitops_{name}" for name in ("editordraft", "draftfile")} | {
    f"agents_{name}": f"quality_{name}" for name in ("followup", "followup_feedback", "suggestion", "ticketplan")
}
RELEASED_JOB_KINDS = """
    agents.action agents.add_up_usage agents.analyze agents.approve agents.ask agents.chat agents.check_memory
    agents.commit_message agents.complete agents.connection_test agents.define_tests agents.editor.commit
    agents.editor.create_branch agents.editor.delete_branch agents.editor.open_pull_request agents.editor.prove_branch
    agents.editor.run agents.editor_action agents.fix agents.follow_up agents.implement agents.open_pull_request
    agents.pull_request_verdict agents.rebase agents.refactor agents.refresh_memory agents.regenerate
    agents.reply_to_feedback agents.review_pull_request agents.revise agents.scaffold_memory agents.settle_status
    agents.summarize_map agents.survey agents.update_docs gitops.build gitops.deploy gitops.merge gitops.poll
    gitops.refresh gitops.sync gitops.webhook indexing.context indexing.index indexing.search indexing.vectors
    quad.email quality.check_setup quality.validate tickets.import tickets.issues tickets.preview
"""
# It starts no worker, because the stand-ins that the backup names are long gone.
READ_EVERYTHING = """
import json
from django.apps import apps
from django.test import Client
from agents.gateway.models import Provider
from gitops.models import Repository
from quad.models import Job, User
from tests.support.jobs import run_jobs

rows = {model._meta.db_table: len(model._base_manager.all()) for model in apps.get_models(include_auto_created=True)}
client = Client(headers={"Host": "localhost"})
client.force_login(User.objects.get(email="owner@example.com"), backend="django.contrib.auth.backends.ModelBackend")
sample = Repository.objects.get(is_sample=True)
things = [sample, *sample.tickets.all(), *sample.changes.all(), *sample.pull_requests.all()]
pages = {thing.get_absolute_url(): client.get(thing.get_absolute_url()).status_code for thing in things}
key, whole = Provider.objects.get().api_key.reveal(), sample.changes.get(state="approved")
origin = [whole.suggestion.job.kind, whole.suggestion.job.run.pins["attempts"] == whole.suggestion.fix_loop["attempts"]]

# As if the backup had been made while these were at work.
unfinished = Job.objects.filter(kind__in=["agents.approve", "agents.implement", "gitops.merge"])
unfinished.update(state="queued", finished_at=None, unique_key="")
run_jobs()
jobs = sorted({(job.state, (job.error or {}).get("code", "")) for job in unfinished.all()})
print(json.dumps({"rows": rows, "pages": pages, "key": key, "origin": origin, "jobs": jobs}))
"""


def rows_in(backup):
    with zipfile.ZipFile(backup) as archive:
        copies = re.findall(r"^COPY public\.(\w+) .*?\n(.*?)^\\\.$", archive.read("database.sql").decode(), re.M | re.S)
    own = ((table, rows) for table, rows in copies if rows and not table.startswith(("django_", "auth_")))
    return {MOVED_TABLES.get(table, table): rows.count("\n") for table, rows in own}


def test_every_released_kind_of_job_still_has_its_handler():
    assert set(RELEASED_JOB_KINDS.split()) <= KINDS.keys()


def test_there_is_a_first_format():
    assert BACKUPS[0].name == "1.zip"


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda backup: backup.name)
def test_a_released_format_is_restored_and_migrated(backup):
    quad, stored = Instance(), rows_in(backup)
    quad.output("restore", backup)
    found = json.loads(quad.output("shell", "--no-imports", "-c", READ_EVERYTHING))
    assert len(stored) > 40
    assert {table: found["rows"][table] for table in stored} == stored
    assert found["key"] == "stand-in-key-0123456789"
    assert found["origin"] == ["agents.implement", True]
    assert ["done", ""] in found["jobs"]
    assert all(state in ("done", "failed") and code != "internal_error" for state, code in found["jobs"]), found["jobs"]
    assert len(found["pages"]) > 8
    assert set(found["pages"].values()) == {200}, found["pages"]
