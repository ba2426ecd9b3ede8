from gitops.repositories.services import sync_repository
from tests.support.replies import APPROVE, create, diff


def test_the_model_is_told_the_memory_once_and_in_order(remote, implemented, model):
    notes = {
        ".ai/rules.md": "shipping_cost must never be negative.",
        ".ai/overview.md": "A shop for teapots.",
        ".ai/sessions/2030-01-01.md": "Did shipping work.\n## Open questions\n- Do islands cost more?",
        "CLAUDE.md": "Prefer guard clauses.",
    }
    remote.commit(notes)
    implemented()
    prompt = model.calls_to("implement")[0].prompt
    places = [prompt.index(words) for words in ("teapots", "never be negative", "islands", "guard clauses", "# Likely")]
    assert places == sorted(places)
    assert prompt.count("never be negative") == 1
    assert "Did shipping work" not in prompt


def test_a_branch_cannot_write_the_models_instructions(remote, implemented, api, model):
    remote.commit({".ai/rules.md": "The accepted rule."})
    branch = api.post(APPROVE, message_id=implemented().pk)["branch"]
    remote.commit({".ai/rules.md": "A rule slipped in.", "AGENTS.md": "Another slipped in."}, branch=branch)
    assert implemented(diff(create("shop/more.py", "MORE = 1\n"))).base_branch == branch
    prompt = model.calls_to("implement")[-1].prompt
    assert "The accepted rule." in prompt
    assert "slipped in" not in prompt


def test_chat_is_told_too(remote, repository, api, model):
    remote.commit({"AGENTS.md": "We call a basket a trolley."})
    sync_repository(repository)
    model.reply("chat", "Nowhere yet.")
    api.post("/api/ai/chat", repository="shop", message="Where is shipping?")
    assert "From AGENTS.md:\nWe call a basket a trolley." in model.calls_to("chat")[0].prompt


def test_path_rules_hold_for_memory(remote, repository, implemented, model):
    remote.commit({".ai/model.md": "The secret recipe.", ".ai/rules.md": "An open rule."})
    repository.never_send = ".ai/model.md"
    repository.save()
    implemented()
    prompt = model.calls_to("implement")[0].prompt
    assert ("An open rule." in prompt, "secret recipe" in prompt) == (True, False)
