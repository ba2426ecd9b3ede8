"""The loop itself, on a repository that has no tests."""

import json
from itertools import pairwise

import pytest

from agents.gateway.models import Operation
from agents.loop.trimming import trim
from quad.models import Job
from tests.support.jobs import finish, result_of, steps_of
from tests.support.models import Says
from tests.support.remotes import SHOP
from tests.support.replies import FIX_SHIPPING, IMPLEMENT, calls, create, done, edit_files, last_results, modify
from tickets.services import create_ticket, update_ticket

FINISH = calls(edit_files(FIX_SHIPPING), done())


@pytest.fixture
def repository(connect):
    return connect(SHOP | {"long.txt": "".join(f"word{number} " * 8 + "\n" for number in range(2000))})


def read(path, **lines):
    return "read", {"path": path, **lines}


@pytest.mark.parametrize("is_native", [True, False])
def test_every_call_is_answered_in_order_and_history_is_only_appended_to(converse, model, is_native):
    model.provider.offered_models.update(tool_calls=is_native)
    many = [read("long.txt", start=line, end=line) for line in range(1, 13)]
    others = [read("shop"), read("tax.py"), ("search", {"query": "price with tax"})]
    converse(calls(*many), calls(*others), FINISH)

    answers = last_results(model.calls[1])
    assert [answers.index(f"word{number} ") for number in range(12)] == sorted(
        answers.index(f"word{n} ") for n in range(12)
    )
    for words in ("shop/ holds: __init__.py", "There is: shop/tax.py", "shop/tax.py (5 lines)"):
        assert words in last_results(model.calls[2])
    for before, after in pairwise(call.body for call in model.calls):
        assert after["messages"][: len(before["messages"])] == before["messages"]
        assert ("tools" in after, after.get("tools")) == (is_native, before.get("tools"))


def test_a_bad_call_gets_its_own_error_and_spoils_no_other(converse, model):
    bad = [("dance", {}), ("read", '{"path": '), ("read", {"start": "x"}), edit_files(modify("a.py", ("x", "y")))]
    data = converse(Says(None, calls=[*bad, edit_files(FIX_SHIPPING), done()]), calls(done()))

    results = [one["content"] for one in model.calls[1].body["messages"] if one["role"] == "tool"]
    expected = ["no tool 'dance'", "not a JSON object", "path: Missing", "Nothing was applied", "Applied", "Not handed"]
    assert [words for words, result in zip(expected, results, strict=True) if words not in result] == []
    assert len(data["suggestion"]["files"]) == 1


def test_a_call_after_finish_is_not_lost(converse):
    data = converse(calls(edit_files(FIX_SHIPPING), done(), edit_files(create("NEWS.md", "Fifty.\n"))))
    assert len(data["suggestion"]["files"]) == 2


def test_a_model_that_repeats_itself_is_warned_and_then_stopped(api, model, ticket):
    model.reply("implement", calls(read("shop/tax.py")))
    assert "same calls 4 times" in api.refusal(422, IMPLEMENT, ticket_id=ticket.key)["message"]
    assert ["very calls before" in call.prompt for call in model.calls] == [False, False, True, True]


def test_what_a_stuck_model_had_written_is_kept_and_marked(converse):
    data = converse(calls(edit_files(FIX_SHIPPING)), calls(read("shop/tax.py")))
    assert data["suggestion"]["explanation"].startswith("**Unfinished:**")


def test_a_long_job_pauses_and_goes_on_without_paying_twice(api, model, ticket, settings):
    settings.MAX_MODEL_TURNS = 2
    model.reply("implement", *(calls(read("long.txt", start=line)) for line in (1, 2, 3)), FINISH)
    held = api.post(IMPLEMENT, ticket_id=ticket.key)
    assert (held["waiting"], len(model.calls)) == (True, 2)
    api.post(f"/api/jobs/{held['job_id']}/resume")
    assert result_of(Job.objects.get(pk=held["job_id"]))["message_id"]
    assert len(model.calls) == 4


def test_old_results_are_set_aside_only_when_the_context_is_nearly_full(converse, model):
    model.provider.offered_models.update(context_tokens=16_000)
    reads = [calls(read("long.txt", start=line, end=line + 99)) for line in range(1, 800, 100)]
    converse(*reads, calls(read("/tmp/quad/earlier.txt", end=5)), FINISH)

    sizes = [len(call.prompt) for call in model.calls]
    drops = [number for number, (before, after) in enumerate(pairwise(sizes), 1) if after < before]
    assert 1 <= len(drops) <= 2
    assert drops[0] >= 4
    compacted = model.calls[drops[0]].prompt
    assert "Fifty ships free" in compacted
    assert '"start": 1,' in compacted
    assert "word50 " not in compacted.partition("# Your work so far")[2]
    assert "word0 " in last_results(model.calls[-1])
    assert not Operation.objects.filter(state="failed").exists()


def test_a_pasted_log_is_trimmed_and_can_be_paged_through(converse, model, ticket, teammate):
    log = [f"12:00:{number} INFO handled order {number:x} for {'abcdefg'[number % 7]}" for number in range(3000)]
    log[1500] = "KeyError: 'fifty'"
    prose = "\n\n".join(f"Requirement {number} must hold." for number in range(200))
    update_ticket(ticket=ticket, actor=teammate, description="\n".join([prose, "```", *log, "```", "That is all."]))
    converse(calls(read("/tmp/quad/1.txt", start=2400, end=2410)), FINISH)

    first = model.calls[0].prompt
    assert all(
        words in first for words in ("KeyError: 'fifty'", "Requirement 100 must", "That is all.", "/tmp/quad/1.txt")
    )
    assert len(first) < 18_000
    assert "12:00:2003 INFO" in last_results(model.calls[1])


def test_trimming_keeps_within_its_limit_and_says_what_is_missing():
    text = "\n".join(f"{'abcdefghij'[number % 10]} error {number}" for number in range(5000))
    assert len(trim(text, 1000)) < 1300
    assert trim(text, 30, is_log=False) == "a error 0\nb error 1\nc error 2\n[… lines 4-5000 of this text]"
    assert len(trim("x" * 100_000, 1000)) < 500


def test_a_question_waits_at_the_context_gate_and_its_answer_joins_the_same_conversation(api, model, ticket):
    model.reply("implement", calls(("ask", {"question": "Abroad too?"})), calls(("ask", {"question": "Sure?"})), FINISH)
    held = api.post(IMPLEMENT, ticket_id=ticket.key)
    job = Job.objects.get(pk=held["job_id"])
    assert held["questions"] == ["Abroad too?"]

    assert api.post(f"/api/jobs/{job.pk}/resume", answer="Only at home.")
    assert "Sure?" in finish(job).question["text"]
    api.post(f"/api/jobs/{job.pk}/resume", answer="Quite.")

    assert result_of(job)["gates"][1]["status"] == "pass"
    assert [last_results(call).split("\n")[-1] for call in model.calls[1:]] == ["Only at home.", "Quite."]


def test_an_ordinary_good_change_shows_no_flag_and_may_quote_what_it_read(api, model, connect, teammate):
    create_ticket(
        repository=connect(SHOP | {"z/y.py": "LIMIT = 9  # Agreed\n"}, name="b"), actor=teammate, title="Fifty"
    )
    companions = [
        create(path, "x = 1\n") for path in ("tests/test_a.py", "CHANGELOG.md", "docs/a.md", "shop/migrations/a.py")
    ]
    decisions = [
        {"text": "Inclusive.", "basis": "general"},
        {"text": "Nine.", "basis": "context", "source": "z/y.py", "quote": "LIMIT = 9"},
    ]
    size = {"affected_layers": ["service"], "uncertainty": "low"}
    handed = done(decisions=decisions, confidence=0.9, drift=[], size=size)
    model.reply(
        "implement", calls(("run", {"command": "cat z/y.py"})), calls(edit_files(FIX_SHIPPING, *companions), handed)
    )

    data = api.post(IMPLEMENT, ticket_id=teammate.organization.tickets.get().key)

    assert [gate["status"] for gate in data["gates"]] == ["pass"] * 5, json.dumps(data["gates"])
    assert "1 of 2 decisions backed" in data["gates"][2]["reasons"][0]
    assert "cat z/y.py" in steps_of(Job.objects.get(kind="agents.implement"))
