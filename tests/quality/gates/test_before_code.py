import pytest

from quality.gates.context import Answer, judge_context, read_knowledge
from quality.gates.policy import Policy
from quality.gates.size import judge_size, read_size
from quality.gates.sources import SentSources

POLICY = Policy()
QUESTION = "Which carriers ship free?"
SENT = SentSources(
    {".ai/model.md": ["An order has lines."], "shop/cart.py": ["class Cart"]}, {"ticket": ["…"], "map": ["…"]}
)


def names(count):
    return [f"thing{number}" for number in range(count)]


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ({"suggested_files": names(10), "decisions": names(5), "affected_layers": names(3)}, "pass"),
        ({"suggested_files": names(11)}, "block"),
        ({"suggested_files": names(10) * 2}, "pass"),
        ({"decisions": names(6)}, "block"),
        ({"decisions": 6}, "block"),
        ({"affected_layers": names(4)}, "block"),
        ({"affected_layers": [*names(3), "Tests", "THING1"], "uncertainty": "low"}, "pass"),
        ({"uncertainty": "medium"}, "pass"),
        ({"uncertainty": "High: the carrier's API is unknown"}, "block"),
        ({"affected_layers": ["service"]}, "not_assessed"),
        ({"decisions": {"odd": 1}, "uncertainty": [], "suggested_files": [None, {}]}, "not_assessed"),
    ],
)
def test_size_at_its_thresholds(claim, status):
    assert judge_size(read_size(claim), POLICY).status == status


def test_size_counts_the_subtasks_files_and_layers_itself():
    subtasks = [{"suggested_files": [f"{n}/a.py", f"{n}/b.py", f"{n}/c.py"], "layer": n} for n in names(4)]
    outcome = judge_size(read_size({"affected_layers": ["service"]}, subtasks), POLICY)
    assert outcome.reasons == ["12 files, over the limit of 10.", "4 layers, over the limit of 3."]


@pytest.mark.parametrize(
    ("policy", "choice", "status"),
    [
        (POLICY, "split", "pass"),
        (POLICY, "whole", "flag"),
        (Policy(advisory=["size"]), "", "flag"),
        (Policy(max_files=11), "", "pass"),
    ],
)
def test_an_oversize_ticket_is_freed_by_a_choice_or_by_policy(policy, choice, status):
    assert judge_size(read_size({"suggested_files": names(11)}), policy, choice).status == status


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        (None, "not_assessed"),
        ("fine", "not_assessed"),
        ({"missing": []}, "pass"),
        ({"known": {"domain": "shop/cart.py", "contracts": "n/a"}}, "pass"),
        ({"known": {"domain": "docs/never_sent.md"}}, "flag"),
        ({"missing": [{"topic": "task", "question": QUESTION}]}, "block"),
        ({"missing": [QUESTION]}, "block"),
        ({"missing": [{"question": QUESTION, "needed": False}]}, "flag"),
        ({"missing": ["architecture", "Could you add an .ai/ folder?"]}, "flag"),
    ],
)
def test_context(claim, status):
    assert judge_context(read_knowledge(claim, SENT), POLICY).status == status


def test_context_lists_only_sources_that_were_sent():
    knowledge = read_knowledge({"known": {"domain model": "shop/cart.py, shop/ghost.py"}}, SENT)
    topics = {row["label"]: row["sources"] for row in judge_context(knowledge, POLICY).details["topics"]}
    assert topics == {
        "Architecture": ["the codebase map"],
        "Code rules": [],
        "Domain model": [".ai/model.md", "shop/cart.py"],
        "Contracts": [],
        "Past decisions": [],
        "This task": ["the ticket"],
    }


@pytest.mark.parametrize(
    ("asked", "text", "status"),
    [(QUESTION, "All.", "pass"), (QUESTION, "", "flag"), ("An earlier one?", "Yes.", "flag")],
)
def test_context_never_blocks_once_a_person_has_answered(asked, text, status):
    answers = [Answer(topic="task", questions=[asked], text=text)]
    assert judge_context(read_knowledge({"missing": [QUESTION]}, SENT), POLICY, answers).status == status
