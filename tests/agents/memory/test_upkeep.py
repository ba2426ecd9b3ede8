import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.memory.models import MemoryReport
from agents.memory.tasks import check_weekly, start_check, start_refresh, start_scaffolding
from gitops.changes.services import tree_of
from gitops.models import Change
from gitops.repositories.jobs import start_sync
from gitops.repositories.services import sync_repository
from quad.models import Job
from quality.ai_folder.checks import check
from quality.ai_folder.layout import FILES
from quality.ai_folder.sources import Folder
from quality.gates.services import outcomes_of
from tests.support.jobs import result_of, run_jobs, steps_of
from tests.support.replies import APPROVE

pytestmark = pytest.mark.slow

TAB = "/o/acme/code/shop/memory"


@pytest.fixture
def scaffold(repository, teammate):
    return lambda **options: start_scaffolding(repository=repository, actor=teammate, tools=["claude"], **options)


def change_of(job):
    return Change.objects.get(pk=result_of(job)["message_id"])


def test_the_scaffold_is_a_change_and_passes_the_check_on_the_server_and_in_a_clone(
    scaffold, merge, repository, teammate, remote, client_as
):
    client = client_as(teammate)
    assert "has no .ai/ folder yet" in client.get(TAB).text
    client.post(f"{TAB}/scaffold", {"tools": ["claude"]})
    run_jobs()
    change = Change.objects.get()
    assert change_of(scaffold()) == change
    assert {*FILES, "CLAUDE.md", ".gitignore"} <= {file.path for file in change.files.all()}
    assert list(remote.branches()) == ["main"]
    merge(change)
    assert result_of(start_check(repository=repository, by=teammate)) == {"findings": []}
    remote.commit({})
    assert check(Folder(remote.clone)) == []
    assert result_of(scaffold()) == {"message_id": None}
    assert "nothing to review" in client.get(TAB).text


def test_a_model_drafts_only_what_is_unwritten_and_only_what_names_real_files(scaffold, remote, model, merge):
    remote.commit({".ai/rules.md": "Our own rule.\n"})
    sections = [
        {"file": "overview.md", "heading": "purpose", "text": "Prices orders, in `shop/shipping.py`.\n# Loud"},
        {"file": ".ai/model.md", "heading": "Flows", "text": "See `shop/invented.py`."},
        {"file": "rules.md", "heading": "Rules", "text": "Overruled."},
        {"file": "decisions.md", "heading": "Decisions", "text": "Overruled."},
        "nonsense",
    ]
    model.reply("draft_memory", {"sections": sections})
    job = scaffold(drafts=True)
    change = change_of(job)
    tree = tree_of(change)
    assert b"## Purpose\n\nPrices orders, in `shop/shipping.py`.\n\\# Loud\n\n## Services" in tree[".ai/overview.md"]
    assert not any(b"invented" in content or b"Overruled" in content for content in tree.values())
    assert any("shop/invented.py, which does not exist" in step for step in steps_of(job))
    assert "A model drafted these sections, so read them with care:** Purpose in" in change.explanation
    gates = {gate.name: gate for gate in outcomes_of(change)}
    assert gates["permissions"].status == "flag"
    assert ".ai/overview.md" not in gates["permissions"].details["not_by_model"]
    assert not any("No model wrote" in reason for gate in gates.values() for reason in gate.reasons)
    merge(change)


def test_the_tab_reports_a_failed_draft_and_leads_to_the_change_until_it_is_merged(
    scaffold, model, client_as, teammate, api, remote, repository
):
    model.reply("draft_memory", lambda call: "I would rather not.")
    change = change_of(scaffold(drafts=True))
    assert "model" not in change.explanation
    assert ".ai/overview.md" in tree_of(change)
    client = client_as(teammate)
    result_of(start_check(repository=repository, by=teammate))
    assert all(words in client.get(TAB).text for words in ("no usable draft", "Try again", "awaits review"))

    commit = api.post(APPROVE, message_id=change.pk, create_pr=True)["commit_sha"]
    assert f'href="{repository.pull_requests.get().get_absolute_url()}"' in client.get(TAB).text
    assert "Set it up here" not in client.get(TAB).text

    remote.git("update-ref", "refs/heads/main", commit)
    result_of(start_sync(repository, teammate))
    assert not [words for words in ("no usable draft", "Pull request #") if words in client.get(TAB).text]


def test_the_prose_rests_on_no_restricted_file(scaffold, repository, remote, model):
    remote.commit({"shop/vault.sql": "CREATE TABLE recipe (saffron_grams integer);\n"})
    repository.local_only = "*.sql"
    repository.save()
    model.provider.is_local = True
    model.provider.save()
    model.reply("draft_memory", {"sections": [{"file": "overview.md", "heading": "Purpose", "text": "A shop."}]})
    assert b"saffron" not in tree_of(change_of(scaffold(drafts=True)))[".ai/model.md"]
    assert "saffron" not in model.calls_to("draft_memory")[0].prompt


def test_a_refresh_is_offered_weekly_when_the_code_has_moved(
    remembering, remote, maintainer, teammate, client_as, merge
):
    def offers_after(days, files=None):
        if files:
            remote.commit(files)
            sync_repository(remembering)
        MemoryReport.objects.update(checked_at=timezone.now() - timedelta(days=days))
        check_weekly()
        run_jobs()
        return maintainer.notifications.filter(url=TAB).count()

    assert offers_after(0) == 0
    assert offers_after(8, {"shop/tax.py": "RATE = 0.3\n"}) == 0
    assert offers_after(6, {"worker/jobs.go": "package worker\n"}) == 0
    assert offers_after(8) == 1
    assert offers_after(8) == 1
    assert not teammate.notifications.exists()
    client = client_as(teammate)
    assert "The code has changed since" in client.get(TAB).text
    client.post(f"{TAB}/refresh")
    run_jobs()
    merge(Change.objects.get())
    assert b"`worker/`: 1 file, Go" in remote.read(".ai/analysis.md")
    assert "The code has changed since" not in client.get(TAB).text
    assert result_of(start_refresh(repository=remembering, actor=teammate)) == {"message_id": None}


def test_a_repository_with_no_folder_is_not_checked_weekly(repository):
    check_weekly()
    assert not Job.objects.filter(kind="agents.check_memory").exists()


def test_contracts_are_compared_with_the_organizations_own_repositories_only(
    remembering, remote, connect, outsider, teammate, viewer, client_as
):
    ours = "name: shop\npeers:\n- name: billing\n  contracts:\n  - consumes: <b>invoices v1\n- name: theirs\n"
    remote.commit({".ai/workspace.yaml": ours})
    connect({".ai/contracts.md": "## Exposes\n- <b>invoices v2\n"}, "billing")
    connect({".ai/workspace.yaml": "name: theirs\n"}, "theirs", organization=outsider.organization)
    findings = result_of(start_check(repository=remembering, by=teammate))["findings"]
    assert [(finding["kind"], finding["line"]) for finding in findings] == [("mismatch", 5), ("missing", 6)]
    assert "but billing publishes “&lt;b&gt;invoices v2”" in client_as(viewer).get(TAB).text


def test_a_rewritten_decision_is_found_in_the_mirror(remembering, remote, teammate):
    for unit in ("cents", "pounds"):
        remote.commit({".ai/decisions.md": f"## Money\n\nIn {unit}.\n"})
    [finding] = result_of(start_check(repository=remembering, by=teammate))["findings"]
    assert finding["kind"] == "rewritten"


@pytest.mark.parametrize("rule", ["never_send", "local_only"])
def test_no_fact_comes_from_a_restricted_file(scaffold, repository, remote, merge, teammate, rule):
    package = {
        "description": "saffron",
        "dependencies": {"saffron": "1", "express": "4"},
        "scripts": {"test": "saffron"},
    }
    hidden = {"package.json": json.dumps(package), "saffron/main.py": "", "shop/blend.py": "import spices.mill\n"}
    remote.commit(hidden | {"spices/mill.py": "SPEED = 1\n"})
    setattr(repository, rule, "\n".join(hidden))
    repository.save()
    change = change_of(scaffold())
    written = b"".join(bytes(file.content) for file in change.files.all()).decode()
    assert "`spices/`: 1 file" in written
    assert not re.search("saffron|Express|imports from `spices", written)
    merge(change)
    assert result_of(start_check(repository=repository, by=teammate)) == {"findings": []}
    assert result_of(start_refresh(repository=repository, actor=teammate)) == {"message_id": None}
