from datetime import timedelta

import pytest
from django.utils import timezone

from agents.editor.actions.code.sources import Source
from agents.editor.actions.completion import completion_in, window_around
from agents.editor.actions.tasks import remove_old_completions_code
from quad.models import Job


@pytest.mark.parametrize(
    ("text", "reply", "expected"),
    [
        ("x = su|", "m(a)", "m(a)"),
        ("x = su|", "x = sum(a)\n", "m(a)"),
        ("x = su|", "sum(a)", "m(a)"),
        ("x = |", " 1", "1"),
        ("x =|", " 1", " 1"),
        ("def f(a):\n    ret|", "```python\ndef f(a):\n    return a\n```", "urn a"),
        ("def f(a):|", "    return a", "\n    return a"),
        ("def f(a):|", "\n    return a", "\n    return a"),
        ("print(|)", "len(a))", "len(a)"),
        ("print(|)", "len(a)", "len(a)"),
        ("{\n  a = |\n  return a;\n}", "1;\n  return a;\n}", "1;"),
        ("x = |", "```\n```", ""),
    ],
)
def test_only_what_is_new_is_offered(text, reply, expected):
    assert completion_in(reply, *text.split("|")) == expected


def test_a_cut_off_reply_keeps_its_whole_lines():
    assert completion_in("1\ny = 2\nz = (", "x = ", "", is_cut_off=True) == "1\ny = 2"


def test_a_long_file_is_shown_by_its_head_and_the_cursors_surroundings():
    text = "import first\n" + "".join(f"line_{number} = 1\n" for number in range(9000))
    window = window_around(Source("a.py", text), text.index("line_5000"))
    assert window["before"].startswith("import first\n")
    assert window["before"].endswith("line_4999 = 1\n")
    assert window["after"].startswith("line_5000")
    assert len(window["before"] + window["after"]) < 11_000


def test_columns_count_as_the_editor_does():
    assert Source("a.py", "a\n'😀' + b").offset(2, 5) == len("a\n'😀'")


def test_an_old_completion_loses_its_code_and_keeps_its_cost(act, model):
    model.reply("complete", lambda call: "sum(prices)")
    for column in (11, 12):
        act("complete", line=5, column=column)
    new, old = jobs = Job.objects.filter(kind="agents.complete")
    operations = list(old.run.operations.values())
    jobs.filter(pk=old.pk).update(finished_at=timezone.now() - timedelta(days=2))
    remove_old_completions_code()
    assert list(jobs.values_list("arguments", "result")) == [(new.arguments, new.result), ({}, None)]
    assert list(old.run.operations.values()) == operations != []
