import re

import pytest
from playwright.sync_api import expect

from agents.ask.questions import Question
from agents.ask.tasks import start_asking
from agents.gateway.models import ModelPolicy
from gitops.repositories.services import sync_repository
from quad.jobs.services import resume_job
from quad.models import Job
from tests.browser.walking import axe, faults_of  # noqa: F401
from tests.support.jobs import finish, result_of
from tests.support.models import CutOff, Says
from tests.support.remotes import SHOP

ANSWER = "Orders over 50 ship free (`shop/shipping.py:5-6`), says `shop/shipping.py:60`."
KEYWORDS = {"question": "When is shipping free?", "keywords": [["shipping", "delivery"], ["flat rate"]]}


@pytest.fixture
def model(model):
    model.reply("hyde_code", "```python\ndef shipping_cost(total):\n    return FLAT_RATE\n```")
    model.reply("hyde_keywords", KEYWORDS)
    model.reply("answer", ANSWER)
    return model


def ask(api, query="shipping cost", **options):
    return api.call("POST", "/api/ai/ask", {"repository": "shop", "query": query, **options})


def paths(data):
    return [file["path"] for file in data["files"]]


@pytest.mark.parametrize("mode", ["hyde_code", "hyde_keywords"])
def test_a_model_finds_what_the_words_alone_do_not(api, repository, model, mode):
    asked = {"repository": "shop", "query": "Wann entfällt das Porto?"}
    assert api.post("/api/search", **asked)["files"] == []
    assert not model.calls

    data = api.post("/api/search", **asked, mode=mode, limit=1)
    assert paths(data) == ["shop/shipping.py"]
    assert data["answer"] == ANSWER
    assert [(ANSWER[each["start"] : each["end"]], each["was_sent"]) for each in data["citations"]] == [
        ("shop/shipping.py:5-6", True),
        ("shop/shipping.py:60", False),
    ]
    assert [call.operation for call in model.calls] == [mode, "answer"]
    assert "\n5 def shipping_cost(total):\n" in model.calls[1].prompt
    assert data["cost_usd"] > 0

    again = api.post("/api/search", **asked, mode=mode, limit=1)
    assert (again["citations"], again["cost_usd"], len(model.calls)) == (data["citations"], 0, 2)


@pytest.mark.parametrize(("mode", "reply"), [("hyde_code", "Sorry, no."), ("hyde_keywords", 400)])
def test_failed_side_calls_leave_plain_search(api, repository, model, mode, reply):
    model.reply(mode, reply)
    model.reply("rerank", {"best": [99]})
    data = ask(api, "shipping rate", mode=mode, rerank=True)
    assert data["files"] == api.post("/api/search", repository="shop", query="shipping rate")["files"]
    assert data["answer"] == ANSWER
    assert len(data["warnings"]) == 2


def test_reranking_decides_which_excerpts_are_sent(api, connect, model):
    connect({f"rule{number}.py": f"def shipping_{number}():\n    return {number}\n" for number in range(14)})
    model.reply("rerank", {"best": [14]})
    data = ask(api, rerank=True, limit=3)
    [reranking], [answering] = model.calls_to("rerank"), model.calls_to("answer")
    last = re.search(r"## 14\. (\S+)", reranking.prompt)[1]
    sent = re.findall(r"## (rule\S+)", answering.prompt)
    assert (paths(data)[0], sent[0], len(sent)) == (last, last, 4)

    ask(api)
    assert model.calls_to("answer")[1].prompt.count("## rule") == 10


def test_both_calls_get_the_open_file(api, repository, model):
    ask(api, path="shop/tax.py")
    assert [call.prompt.count("4 def with_tax(price):") for call in model.calls] == [1, 1]
    refused = api.send("POST", "/api/ai/ask", {"repository": "shop", "query": "tax", "path": "shop/gone.py"})
    assert refused.status_code == 400
    assert "no file shop/gone.py" in refused.json()["error"]["message"]


def test_of_a_long_open_file_the_matching_part_is_sent(api, connect, model):
    filler = "".join(f"def step_{number}(value):\n    return value + {number}\n\n\n" for number in range(600))
    connect({"long.py": f"{filler}def shipping_cost():\n    return 77\n"})
    ask(api, path="long.py")
    assert all("2401 def shipping_cost" in call.prompt and len(call.prompt) < len(filler) / 2 for call in model.calls)


@pytest.mark.parametrize("rule", ["never_send", "local_only"])
def test_restricted_files_and_their_commits_stay_here(api, connect, remote, fleet, rule):
    remote.commit({"vault/deal.py": "shipping_rebate = 1234\n"}, "Hide the shipping kickback")
    sha = remote.commit({"shop/tax.py": "RATE = 0.1\n"}, "Lower the tax on shipping")
    connect(remote, **{rule: "vault/"})
    hosted = fleet.add("openai")
    hosted.reply("hyde_keywords", KEYWORDS)
    hosted.reply("answer", f"`vault/deal.py:1`, commit {remote.git('rev-parse', 'main~')[:10]}, commit {sha[:10]}")

    data = ask(api, path="vault/deal.py", rerank=True)
    sent = "".join(call.prompt for call in hosted.calls)
    assert "Lower the tax on shipping" in sent
    assert not re.search("vault|rebate|kickback", sent)
    assert [citation["was_sent"] for citation in data["citations"]] == [False, False, True]
    assert "vault/deal.py" in paths(data)
    assert any("vault/deal.py was not sent" in warning for warning in data["warnings"])


def test_local_only_code_goes_to_a_local_provider(api, connect, fleet):
    connect(SHOP, local_only="shop/shipping.py")
    hosted, local = fleet.add("openai"), fleet.add("ollama", is_local=True)
    ask(api)
    assert [call.operation for call in hosted.calls] == ["hyde_keywords"]
    assert "FLAT_RATE" in local.calls_to("answer")[0].prompt


def test_an_excerpt_that_did_not_fit_cannot_be_cited(api, connect, model):
    body = "".join(f"    shipping_{line} = 'some words that take up room in the prompt'\n" for line in range(30))
    connect({f"rule{number}.py": f"def rule_{number}():\n{body}" for number in range(10)})
    model.provider.offered_models.update(context_tokens=4000)
    model.reply("answer", " ".join(f"`rule{number}.py:2`" for number in range(10)))
    linked = {citation["path"] for citation in ask(api)["citations"] if citation["was_sent"]}
    assert linked == set(re.findall(r"## (rule\S+)", model.calls_to("answer")[0].prompt))
    assert 0 < len(linked) < 10


def test_numbering_does_not_disguise_a_key(api, connect, model):
    line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    key = f"-----BEGIN PRIVATE KEY-----\n{line}\n-----END PRIVATE KEY-----"
    connect(SHOP | {"signing.py": f'SHIPPING_KEY = """\n{key}\n"""\nAFTER = 1\n'})
    ask(api, path="signing.py", rerank=True)
    assert "6 AFTER = 1" in model.calls_to("answer")[0].prompt
    assert not any(line in call.prompt for call in model.calls)


def test_nothing_found_buys_no_answer(api, repository, model):
    model.reply("hyde_keywords", {"keywords": ["zebra"]})
    data = ask(api, "giraffe")
    assert (data["answer"], model.calls_to("answer")) == ("", [])
    assert "No code matches" in data["warnings"][0]


def test_an_empty_or_cut_off_answer_keeps_the_files(api, repository, model):
    model.reply("answer", Says(""), CutOff("Orders over"))
    for warning in ("gave no answer", "cut off"):
        data = ask(api)
        assert warning in data["warnings"][0]
        assert paths(data)[0] == "shop/shipping.py"


def test_a_retry_keeps_its_commit_and_its_paid_replies(teammate, repository, remote, model):
    model.reply("answer", 400, ANSWER)
    job, commit = (
        start_asking(repository=repository, actor=teammate, question=Question("shipping")),
        repository.head_commit,
    )
    assert finish(job).state == "failed"
    remote.commit({"shop/shipping.py": None})
    sync_repository(repository)
    finish(job)
    result = result_of(resume_job(job=job, actor=teammate))
    assert (result["commit"], result["citations"][0]["was_sent"]) == (commit, True)
    assert len(model.calls_to("hyde_keywords")) == 1


def test_refusals_come_before_any_spending(api, api_as, client_as, acme, viewer, outsider, repository, model):
    asked = {"repository": "shop", "query": "shipping", "mode": "hyde_code"}
    for url in ("/api/search", "/api/ai/ask"):
        api_as(viewer).refusal(403, url, **asked)
        api_as(outsider).refusal(404, url, **asked)
    assert client_as(viewer).post("/o/acme/code/shop/ask", {"text": "x", "mode": "hyde_code"}).status_code == 403
    ModelPolicy.objects.create(organization=acme, switched_off=["answer"])
    assert api.refusal(403, "/api/search", **asked)["code"] == "feature_off"
    assert not Job.objects.filter(kind="agents.ask").exists()


def test_an_answer_is_for_its_own_organization(client_as, teammate, viewer, outsider, connect, repository, model):
    connect(SHOP, organization=outsider.organization, name="other")
    job = finish(start_asking(repository=repository, actor=teammate, question=Question("shipping")))
    assert "Orders over 50" in client_as(viewer).get(f"/o/acme/code/shop/ask/{job.pk}").text
    for place in ("acme/code/shop", "rival/code/other"):
        assert client_as(outsider).get(f"/o/{place}/ask/{job.pk}").status_code == 404


def test_the_form_keeps_the_question_when_it_is_refused(client_as, teammate, repository):
    response = client_as(teammate).post("/o/acme/code/shop/ask", {"text": "Why so dear?", "mode": "hyde_code"})
    assert "No model provider is set up" in response.text
    assert "Why so dear?" in response.text


def test_the_answer_streams_and_then_links_its_citations(site, teammate, repository, model, axe):  # noqa: F811
    model.reply("answer", Says(ANSWER * 4, fault="stall"), ANSWER)
    page = site.open("/o/acme/code/shop/ask", teammate)
    page.get_by_label("Question").fill("When is shipping free?")
    page.get_by_role("button", name="Ask").click()
    expect(page.locator("[data-job-text]")).to_contain_text("Orders over 50")
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Try again").click()

    expect(page.get_by_text("1 of 2 citations to code that the model did not see")).to_be_visible()
    expect(page.locator(".search-result")).to_contain_text("def shipping_cost(total):")
    assert not list(faults_of(page, "ask-answer", axe))
    page.locator(".prose a").click()
    expect(page.locator("tr.picked")).to_have_count(2)
