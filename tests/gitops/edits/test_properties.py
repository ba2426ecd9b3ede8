"""Generated edits give the intended bytes, and damaged replies are refused or still right."""

import difflib
import json
from contextlib import suppress
from dataclasses import dataclass

from hypothesis import given, settings
from hypothesis import strategies as st

from gitops.edits import EditRefused, apply_diff, apply_reply, parse_reply
from tests.gitops.edits.replies import FORMS, as_diff, as_json, in_every_form

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)

AWKWARD = [
    "```",
    "<think>",
    "</think>",
    "-- ",
    "++ ",
    "@@ ",
    '{"files": [',
    "'",
    "$1",
    "\\",
    "é",
    "\f",
    "\u2028",
    "==== ",
]
fragments = st.lists(st.sampled_from([*AWKWARD, " ", "\t", "x"]), max_size=3).map("".join)


@dataclass
class Edit:
    before: bytes
    after: bytes
    hunks: list[tuple[str, str, int]]


def terminated(lines):
    return "".join(f"{line}\n" for line in lines)


@st.composite
def edits(draw):
    """Runs of lines, some of them replaced. A serial number in each run's first line makes it unique."""
    before, after, hunks = [], [], []
    for run in range(draw(st.integers(1, 5))):
        old = [f"{draw(fragments)}old{run}", *draw(st.lists(fragments, max_size=2))]
        new = old
        if run == 0 or draw(st.booleans()):
            new = [f"{line}new{run}" for line in draw(st.lists(fragments, max_size=2))] + old[draw(st.integers(1, 3)) :]
            hunks.append((terminated(old), terminated(new), len(before) + 1))
        before += old
        after += new
    ending = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    mark, encoding = draw(st.sampled_from([("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le")]))
    last = "end" + draw(st.sampled_from([ending, ""]))
    old_bytes, new_bytes = ((mark + ending.join([*lines, last])).encode(encoding) for lines in (before, after))
    return Edit(old_bytes, new_bytes, draw(st.permutations(hunks)))


@in_every_form
@seeded
@given(edits(), st.sampled_from([0, 0, 1000]))
def test_an_edit_gives_the_intended_bytes(form, edit, error):
    reply = form("f", *((old, new, line + error) for old, new, line in edit.hunks))
    assert apply_reply({"f": edit.before}, reply) == {"f": edit.after}
    stored = parse_reply(json.dumps(parse_reply(reply).as_json()))
    assert apply_diff({"f": edit.before}, stored).changed == {"f": edit.after}


@in_every_form
@settings(seeded, max_examples=15)
@given(edits())
def test_a_reply_cut_anywhere_is_refused_or_right(form, edit):
    reply = form("f", *edit.hunks)
    for length in range(len(reply)):
        with suppress(EditRefused):
            assert apply_reply({"f": edit.before}, reply[:length]) == {"f": edit.after}


@in_every_form
@seeded
@given(edits(), st.data())
def test_a_misquoted_hunk_is_refused(form, edit, data):
    old, new, line = edit.hunks.pop(data.draw(st.integers(0, len(edit.hunks) - 1)))
    damaged = old.replace("old", data.draw(st.sampled_from(["ol", "Old", "o ld", "old\n"])))
    with suppress(EditRefused):
        apply_reply({"f": edit.before}, form("f", *edit.hunks, (damaged, new, line)))
        raise AssertionError("applied")


@seeded
@given(edits(), st.sampled_from(FORMS), st.data())
def test_a_reply_that_lost_part_of_its_structure_is_refused_or_right(edit, form, data):
    reply = form("f", *edit.hunks)
    parts = {
        as_json: ['"oldContent"', '"newContent"', '"hunks"', "]}", "}]", ", "],
        as_diff: ["--- a/f\n", "+++ b/f\n"],
    }
    part = data.draw(st.sampled_from(parts.get(form, ["<<<<<<< SEARCH\n", "=======\n", ">>>>>>> REPLACE\n"])))
    start = data.draw(st.sampled_from([index for index in range(len(reply)) if reply.startswith(part, index)]))
    with suppress(EditRefused):
        assert apply_reply({"f": edit.before}, reply[:start] + reply[start + len(part) :]) == {"f": edit.after}


repetitive = st.lists(st.sampled_from(["a\n", "b\n", " a\n", "\n", "}\n", "-- a\n", "++ b\n"]), min_size=1, max_size=14)


@settings(seeded, max_examples=300)
@given(repetitive, repetitive, st.integers(1, 3))
def test_a_correct_diff_of_repetitive_lines_is_never_applied_wrongly(before, after, context):
    reply = "".join(difflib.unified_diff(before, after, "a/f", "b/f", n=context))
    old, new = "".join(before).encode(), "".join(after).encode()
    if reply:
        assert apply_reply({"f": old}, reply) == {"f": new}
