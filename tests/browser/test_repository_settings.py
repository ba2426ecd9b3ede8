import pytest
from playwright.sync_api import expect

from agents.chat.models import Conversation
from gitops.models import Repository
from tests.browser.walking import axe, faults_of  # noqa: F401
from tests.support.remotes import git

pytestmark = pytest.mark.slow


def test_a_repository_is_moved_archived_restored_and_deleted(site, ticket, remote, owner, tmp_path, axe):  # noqa: F811
    repository, owner.user.is_superuser = ticket.repository, True
    owner.user.save()
    git(tmp_path, "clone", "--quiet", "--bare", remote.url, "main-only.git")
    commits = {"head_commit": remote.commit({"a.txt": "a\n"}, branch="fifty"), "base_commit": repository.head_commit}
    repository.pull_requests.create(number=1, title="Fifty", head_branch="fifty", base_branch="main", **commits)
    Conversation.objects.create(repository=repository, title="Why?")
    page = site.open("/o/acme/code/shop/settings", owner)
    page.on("dialog", lambda dialog: dialog.accept())

    page.get_by_label("URL", exact=True).fill(str(tmp_path / "main-only.git"))
    page.get_by_role("button", name="Check and save").click()
    expect(page.get_by_text("QUAD would close them: #1 (fifty)")).to_be_visible()
    expect(page.get_by_label("Close those pull requests")).not_to_be_checked()
    faults = list(faults_of(page, "repository-move", axe))

    page.get_by_role("button", name="Archive").click()
    expect(page.get_by_role("link", name="Delete…")).to_be_visible()
    faults += faults_of(page, "repository-archived", axe)
    site.open("/o/acme/code")
    faults += faults_of(page, "repositories-archived", axe)
    page.get_by_role("button", name="Restore shop").click()
    expect(page.get_by_text("shop is restored.")).to_be_visible()

    site.open("/o/acme/code/shop/settings").get_by_role("button", name="Archive").click()
    page.get_by_role("link", name="Delete…").click()
    for listed in ("1 ticket", "1 chat thread", "1 record of a pull request"):
        expect(page.get_by_text(listed, exact=True)).to_be_visible()
    page.get_by_text("Records that belong to these").click()
    faults += faults_of(page, "repository-delete", axe)
    page.get_by_label("To confirm, type shop").fill("shop")
    page.get_by_role("button", name="Delete shop").click()
    expect(page.get_by_text("shop is deleted from QUAD.")).to_be_visible()
    assert (Repository.objects.count(), faults) == (0, [])
