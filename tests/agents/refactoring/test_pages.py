from playwright.sync_api import expect

from gitops.models import Change
from tests.browser.walking import axe, faults_of  # noqa: F401
from tests.support.jobs import run_jobs


def url_of(repository):
    return f"{repository.get_absolute_url()}/refactor"


def test_choosing_a_definition_and_ticking_a_match(site, repository, remote, teammate, axe):  # noqa: F811
    remote.commit({"shop/notes.py": "# total\n# <b>total</b> again\n"})
    page = site.open(url_of(repository), teammate)
    page.get_by_label("Current name").fill("total")
    page.get_by_label("New name").fill("amount")
    page.get_by_role("button", name="Find its uses").click()
    page.get_by_label("Order.total").check()
    assert not list(faults_of(page, "refactor-which", axe))
    page.get_by_role("button", name="Find its uses").click()
    page.get_by_label("<b>total</b> again").check()
    page.get_by_role("button", name="Rename and run tests").click()

    expect(page.locator("#explanation")).to_contain_text("The old name was left in these places")
    assert {file.path: bytes(file.content) for file in Change.objects.get().files.all()} == {
        "shop/order.py": b"class Order:\n    def amount(self):\n        return 1\n",
        "shop/notes.py": b"# total\n# <b>amount</b> again\n",
    }


def test_unticking_a_file(client_as, teammate, repository, model):
    client = client_as(teammate)
    survey = client.post(url_of(repository), {"instruction": "Inline Cart"}).url
    run_jobs()
    assert "Kept from models" in client.get(survey).text
    assert model.calls == []

    model.reply("refactor", {"files": [{"path": "shop/cart.py", "action": "DELETE"}]})
    job = client.post(survey, {"ticked": ["shop/cart.py", "shop/views.py", ".env"]}).url
    run_jobs()

    assert client.get(job).url == Change.objects.get().get_absolute_url()
    assert model.calls[0].prompt.count("(whole file)") == 2


def test_a_taken_name_is_asked_again_with_what_was_typed(client_as, teammate, repository):
    client = client_as(teammate)
    survey = client.post(url_of(repository), {"old": "Cart", "new": "show"}).url
    run_jobs()
    text = client.get(survey).text
    assert "The name show is taken" in text
    assert 'value="show"' in text


def test_who_may_see_the_pages(client_as, teammate, viewer, outsider, repository, connect):
    survey = client_as(teammate).post(url_of(repository), {"old": "Cart", "new": "Basket"}).url
    for url in (url_of(repository), survey):
        assert [client_as(member).get(url).status_code for member in (teammate, viewer, outsider)] == [200, 403, 404]
    connect({"a.py": ""}, name="other")
    assert client_as(teammate).get(survey.replace("/shop/", "/other/")).status_code == 404
