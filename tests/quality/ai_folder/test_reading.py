import pytest

from quality.ai_folder.documents import read_memory
from quality.ai_folder.layout import FILES
from quality.ai_folder.sessions import open_questions


def read(files, budget=4000, **options):
    documents = read_memory({path: text.encode() for path, text in files.items()}, budget, **options)
    return {document.path: document for document in documents}


def test_the_order():
    logs = {f".ai/sessions/2030-01-0{day}-x.md": f"## Open questions\n- Day {day}?" for day in range(1, 8)}
    files = {"CLAUDE.md": "Claude", "AGENTS.md": "Agents", **logs, **dict.fromkeys(reversed(FILES), "text")}
    assert list(read(files)) == [*FILES, *list(logs)[:1:-1], "AGENTS.md", "CLAUDE.md"]


def test_what_nobody_has_written_is_not_read(scaffolded):
    scaffolded.append("AGENTS.md", "Use tabs.\n")
    found = {each.path: each.text for each in read_memory(scaffolded.contents(), 4000)}
    assert ".ai/decisions.md" not in found
    assert "Non-goals" not in found[".ai/overview.md"]
    assert "<!--" not in "".join(found.values())
    assert (found["AGENTS.md"], found[".ai/workspace.yaml"]) == ("Use tabs.", "name: store\npeers: []")


def test_a_copy_and_a_forbidden_file_are_left_out():
    files = {"AGENTS.md": "Same", "CLAUDE.md": "Same", ".ai/model.md": "Secret"}
    assert list(read(files, may_read=lambda path: "model" not in path)) == ["AGENTS.md"]


@pytest.mark.parametrize("budget", [0, 5, 100, 1000])
def test_the_budget_holds_whatever_the_text(budget):
    files = {".ai/overview.md": "word " * 20_000, ".ai/model.md": "## 語\n語\n" * 900, ".ai/decisions.md": "=-" * 9000}
    assert sum(document.tokens for document in read(files, budget).values()) <= budget


def test_long_files_keep_each_sections_start_and_the_latest_decisions_and_leave_room_for_rules():
    decisions = "".join(f"## Decision {number}\n\nBecause of this and that.\n\n" for number in range(300))
    overview = "## Purpose\n" + "- Something long.\n" * 500 + "## Non-goals\nNo mobile app.\n"
    found = read({".ai/overview.md": overview, ".ai/decisions.md": decisions, ".ai/rules.md": "Never float."}, 400)
    assert [document.is_cut for document in found.values()] == [True, True, False]
    assert found[".ai/overview.md"].text.endswith("- Something long.\n[…]\n\n## Non-goals\nNo mobile app.")
    assert found[".ai/decisions.md"].text.startswith("[…]\n## Decision 2")
    assert "Decision 299" in found[".ai/decisions.md"].text
    assert sum(document.tokens for document in found.values()) > 360


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("## Open questions\n- [ ] One,\n  wrapped?\n- [x] Done?\n- ~~Gone?~~\n## Next\n- No", ["One, wrapped?"]),
        ("**Open questions:** Which tax?\n**Agent:** me", ["Which tax?"]),
        ("- Open questions: Which tax?\n- Agent: me", ["Which tax?"]),
        ("- Open questions:\n  - A?\n  - B?\n- Agent: me", ["A?", "B?"]),
        ("### Open Questions\n1. A?\n2. B?", ["A?", "B?"]),
        ("## Open questions\n\nNone.\n", []),
    ],
)
def test_open_questions(log, expected):
    assert open_questions(log) == expected


@pytest.mark.parametrize("budget", [60, 150, 400])
def test_rules_are_never_cut_in_mid_sentence(budget):
    rules = "".join(f"Rule {number} says that nobody may\npush to branch {number} alone. " for number in range(200))
    (document,) = read_memory({"AGENTS.md": rules.encode()}, budget)
    assert document.is_cut
    assert document.text.endswith(" alone.\n[…]")
