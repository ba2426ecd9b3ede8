"""The API, the pages and the commands."""

import json

import pytest
from django.core.management import call_command
from django.urls import reverse
from playwright.sync_api import expect

from gitops.models import Repository
from indexing.store.services import index_of
from quad.core.errors import InvalidInput, NotFound, QuadError
from quad.jobs.models import Job
from tests.browser.walking import axe, faults_of  # noqa: F401
from tests.indexing.conftest import STORE
from tests.support.factories import RepositoryFactory
from tests.support.jobs import run_jobs


def url(name, repository="store"):
    return reverse(f"indexing:{name}", args=["acme", repository])


def test_a_viewer_searches_without_a_job(store, api_as, viewer):
    jobs = Job.objects.count()
    data = api_as(viewer).post("/api/search", repository="store", query="shipping cost\0\ud800", limit=1)
    (file,) = data["files"]
    assert (file["path"], file["excerpts"][0]["start_line"]) == ("shop/shipping.py", 1)
    assert (data["commit"], data["used_vectors"], Job.objects.count()) == (store.head_commit, False, jobs)


@pytest.mark.parametrize(("path", "key"), [("/api/search", "files"), ("/api/context", "excerpts")])
def test_a_call_waits_for_a_repository_that_is_not_even_fetched(acme, store_remote, api, path, key):
    RepositoryFactory(organization=acme, name="store", url=store_remote.url)
    assert api.post(path, repository="store", query="with_tax")[key][0]["path"] == "shop/tax.py"


def test_context_keeps_to_its_budget(store, api):
    data = api.post("/api/context", repository="store", query="shipping cost", budget_tokens=60)
    assert 0 < data["tokens"] <= 60 < data["baseline_tokens"]


def test_refusals(store, api, api_as, outsider):
    asked = {"repository": "store", "query": "tax"}
    for path in ("/api/search", "/api/context"):
        api_as(outsider).refusal(404, path, **asked)
        assert "query" in api.refusal(400, path, **asked | {"query": " "})["message"]
        assert "QUAD_MAX_TEXT_BYTES" in api.refusal(413, path, **asked | {"query": "a" * 300_000})["message"]
    assert "plain" in api.refusal(400, "/api/search", **asked, mode="psychic")["message"]
    assert "limit" in api.refusal(400, "/api/search", **asked, limit=0)["message"]
    assert "budget_tokens" in api.refusal(400, "/api/context", **asked, budget_tokens=-1)["message"]


def test_the_page_marks_words_and_keeps_code_as_text(indexed, client_as, viewer):
    indexed({"<b>.js": "const alertLevel = '<script>alert(1)</script> &amp';\n"})
    html = client_as(viewer).get(url("search"), {"q": "alerts amp span <i>"}).content.decode()
    assert "<mark>alert</mark>Level" in html
    assert "&lt;script&gt;<mark>alert</mark>(1)&lt;/script&gt; &amp;<mark>amp</mark>" in html
    assert not any(tag in html for tag in ("<script>", "<b>", "<i>"))


def test_who_may_do_what(store, client_as, viewer, teammate, maintainer, outsider):
    for name in ("search", "status", "skipped"):
        assert [client_as(member).get(url(name)).status_code for member in (viewer, outsider)] == [200, 404]
    cast = (outsider, viewer, teammate, maintainer)
    assert [client_as(member).post(url("reindex")).status_code for member in cast] == [404, 403, 302, 302]
    answers = [client_as(member).post(url("ignore"), {"patterns": "docs/"}) for member in cast]
    assert [answer.status_code for answer in answers] == [404, 403, 403, 302]
    run_jobs()
    assert b"docs/shipping.md" in client_as(viewer).get(url("skipped"), {"reason": "ignored"}).content


def test_the_button_fetches_before_it_indexes(store, store_remote, client_as, teammate):
    run_jobs()
    head = store_remote.commit({"new.py": "NEW = 1\n"})
    client_as(teammate).post(url("reindex"))
    assert b"Indexing" in client_as(teammate).get(url("status")).content
    run_jobs()
    assert index_of(store).commit == head
    assert b"Up to date" in client_as(teammate).get(url("status")).content


def test_status_says_why_there_is_no_index(acme, client_as, viewer):
    RepositoryFactory(organization=acme, name="store", status=Repository.Status.FAILED, problem="No such branch.")
    assert b"No such branch." in client_as(viewer).get(url("search"), {"q": "tax"}).content


def test_searching_in_the_browser_opens_the_line(site, connect, teammate, axe):  # noqa: F811
    connect(STORE, "store")
    page = site.open(url("search"), teammate)
    expect(page.get_by_text("Up to date")).to_be_visible()
    expect(page.get_by_text(f"{len(STORE)} files at")).to_be_visible()
    page.get_by_role("searchbox").fill("no such customer")
    page.keyboard.press("Enter")
    expect(page.locator("mark", has_text="customer")).to_be_visible()
    assert not list(faults_of(page, "search-results", axe))
    page.locator(".search-result h2 a").first.click()
    expect(page.locator("tr:target")).to_contain_text("No such customer")


def test_reindex_and_search_commands(store, store_remote, capsys):
    store_remote.commit({"shop/coupons.py": "def redeem(): ...\n"})
    call_command("reindex", "acme/store")
    assert f"{len(STORE) + 1} indexed, 0 skipped" in capsys.readouterr().out
    call_command("search", "acme/store", "redeem", "--json")
    assert json.loads(capsys.readouterr().out)["files"][0]["path"] == "shop/coupons.py"
    call_command("search", "acme/store", "redeem")
    assert capsys.readouterr().out == "shop/coupons.py:1\n      1  def redeem(): ...\n"


def test_commands_refuse_clearly(store, acme, store_remote, tmp_path):
    RepositoryFactory(organization=acme, name="gone", url=str(tmp_path / "gone"))
    with pytest.raises(NotFound, match="acme/store"):
        call_command("search", "store", "tax")
    with pytest.raises(InvalidInput, match="--all"):
        call_command("reindex")
    head = store_remote.commit({})
    with pytest.raises(QuadError, match="acme/gone"):
        call_command("reindex", "--all")
    assert index_of(store).commit == head  # One failure does not stop the others.
