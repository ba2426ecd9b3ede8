import pytest

from agents.chat.models import Conversation
from agents.gateway.models import ProviderModel
from gitops.models import Repository
from tests.support.models import Raw

PADDING = "We also spoke of the weather at some length. " * 30


@pytest.fixture
def small(model):
    ProviderModel.objects.update(context_tokens=4000)
    model.reply("chat", f"The rate is heliotrope. {PADDING}")
    return model


def test_a_long_thread_is_summarised_after_the_answer_and_stays_small(say, small):
    small.reply("summarize", "They agreed to call it Zebra.")
    for number in range(6):
        say(f"Question {number}?")

    operations = [call.operation for call in small.calls]
    assert operations[:3] == ["chat", "chat", "summarize"]
    last = small.calls_to("chat")[-1].prompt
    assert all(text in last for text in ("call it Zebra", "Question 4?", "Question 5?"))
    assert "Question 0?" not in last
    assert "call it Zebra" in small.calls_to("summarize")[-1].prompt


@pytest.mark.parametrize("summary", ["", {"oops": "a b c"}, 500, Raw(429, headers={"Retry-After": "1"})])
def test_an_unusable_summary_falls_back_to_a_digest(say, small, summary):
    small.reply("summarize", summary)
    say("Call it Zebra?")

    assert say("And then?")["content"].startswith("The rate is")
    assert small.calls_to("summarize")
    assert Conversation.objects.get().summary.startswith("Asked: Call it Zebra?")


def test_one_huge_answer_is_clipped_to_fit(say, small):
    small.reply("chat", f"First. {PADDING * 5} Last.", "Yes.")
    say("Tell me everything?")

    assert say("Sure?")["content"] == "Yes."
    assert all(text in small.calls_to("chat")[-1].prompt for text in ("First.", "[…]", "Last."))


@pytest.mark.parametrize("rule", ["never_send", "local_only"])
def test_history_and_summaries_inherit_a_rule_that_is_made_later(say, small, rule):
    small.reply("summarize", "The rate was heliotrope.")
    say("What is in @shop/tax.py?")
    say("And the rate?")
    assert "shop/tax.py" in Conversation.objects.get().summary_derived_from
    Repository.objects.update(**{rule: "shop/tax.py"})
    small.reply("chat", "A fresh start.")
    small.calls.clear()

    say("What about shipping?")
    say("Sure?")

    assert not any("heliotrope" in call.prompt or "1 + RATE" in call.prompt for call in small.calls)
    assert "A fresh start." in small.calls_to("chat")[-1].prompt


def test_a_thread_that_has_seen_a_local_only_file_stays_local(say, model, fleet):
    Repository.objects.update(local_only="shop/tax.py")
    local = fleet.add("ollama", priority=999, is_local=True)
    say("What is in @shop/tax.py?")

    assert say("Thanks")["model"] == "qwen3:8b"
    assert (len(local.calls), model.calls) == (2, [])
