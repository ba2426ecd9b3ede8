"""Finding the answer in a reply: prose, reasoning, loose JSON and SEARCH/REPLACE blocks."""

import json

import pytest

from gitops.edits import EditRefused, NoEditFound, find_json_object, parse_reply
from tests.gitops.edits.replies import (
    applied,
    as_blocks,
    as_diff,
    as_json,
    block,
    create,
    entries,
    in_every_form,
    refusal,
)

BEFORE, AFTER = {"src/app.py": "a\n"}, {"src/app.py": "b\n"}
BLOCK = block("a", "b")
JSON = as_json("src/app.py", ("a", "b"))


@in_every_form
@pytest.mark.parametrize(
    "frame",
    [
        "<think>\nDRAFT\n</think>\nANSWER",
        "<think>DRAFT</think>ANSWER",
        "<Thinking>\nDRAFT\n</Thinking>\n\nHere:\nANSWER",
        "Let me see. <think>\nDRAFT\nNo.</think> Here:\nANSWER",
        "DRAFT\nNo.\n</think>\nANSWER",
        '{"files": [{"path": "\n</think>\nANSWER',
        "ANSWER\n<think>\nDRAFT\n</think>",
        "The `<think>` and `</think>` tags don't matter.\nANSWER",
        'With {x}, {"a": 1}, {"open and {\'b\n\nANSWER\nSee {"files": ["dist"]}.',
        "Before:\n```py\nx = {a: 1}\n```\n\nANSWER\n\n- one\n- two\n\n---\nRun:\n```sh\npytest\n--verbose\n```",
        'I answer as {"files": [...]} below.\nANSWER',
        "ANSWER\nThat handles </think>",
        "ANSWER\nAgain:\nANSWER",
        "ANSWER\nI changed src/app.py",
    ],
)
def test_the_answer_is_found_among_prose_and_drafts(form, frame):
    reply = frame.replace("DRAFT", form("src/app.py", ("a", "draft"))).replace("ANSWER", form("src/app.py", ("a", "b")))
    assert applied(BEFORE, reply) == AFTER
    assert applied(BEFORE, reply.replace("\n", "\r\n")) == AFTER


@in_every_form
@pytest.mark.parametrize("frame", ["<think>\nANSWER", "Hmm. <think>\nANSWER\nNo, wait", "<think>ANSWER</think>"])
def test_a_draft_is_no_answer(form, frame):
    assert refusal(BEFORE, frame.replace("ANSWER", form("src/app.py", ("a", "b"))))


@in_every_form
@pytest.mark.parametrize("between", ["**Option B**", "Alternatively:", "or"])
def test_alternatives_are_refused(form, between):
    reply = f"{form('f', ('a', 'x'))}\n{between}\n{form('f', ('b', 'y'))}"
    assert "Choose one" in str(refusal({"f": "a\nb\n"}, reply))


@pytest.mark.parametrize("reply", ["", "It works as it is.", '```py\nx = {"a": 1}\n```', "Title\n=======\n- a\n+ b"])
def test_prose_holds_no_edit(reply):
    with pytest.raises(NoEditFound):
        parse_reply(reply)


@pytest.mark.parametrize(
    "reply",
    [
        repr(json.loads(JSON)),
        JSON.replace('"files"', "// edits\nfiles /* all */"),
        JSON.replace("oldContent", "old_content").replace("MODIFY", "modify").replace("null", '"1"'),
        f"[{JSON}]",
        f"```json\n{JSON}",
        f"\ufeff{JSON}}}",
        f"{JSON}\nIn effect:\n```diff\n-a\n+b\n```",
    ],
)
def test_loose_json(reply):
    assert applied(BEFORE, reply) == AFTER


@pytest.mark.parametrize(
    "reply",
    [
        JSON[:-1],
        JSON + '\n{"fil',
        JSON + '\n{"files": [{"pa',
        JSON.replace('"b"', '"print("b")"'),
        JSON.replace('"b"', r'"\d+"'),
        JSON.replace('"b"', r'"\ud800"'),
        JSON.replace('"b"', r'"\u0000"'),
        JSON.replace('"b"', '"b", "newContent": "c"'),
        JSON.replace('"b"', "null"),
        JSON.replace('"b"', '"url = "//host""\n'),
        JSON.replace("]}]}", "]}, ...]}"),
        '{"explanation": "say "hi"", ' + JSON[1:],
        f'{{"answer": {JSON}}}',
        '{"files": ' + "[" * 5000,
        '{"files": null}',
        f"{JSON}\n{as_blocks('other', ('a', 'b'))}",
    ],
)
def test_doubtful_json(reply):
    assert not isinstance(refusal(BEFORE, reply), NoEditFound)


@pytest.mark.parametrize(
    "head",
    [
        "src/app.py\n",
        "`src/app.py`\n\n",
        "**src/app.py**:\n",
        "### 1. `src/app.py` (modified)\n",
        "**File:** `./src/app.py`\n",
        "File: src\\app.py\n",
        "# src/app.py\n",
        "<!-- src/app.py -->\n",
        "In `src/app.py`, change `self.total`:\n",
        "Update src/app.py\n",
        "Now for src/app.py.\n",
        "### src/app.py\nThis no longer needs util.py:\n",
        "util.py\nis fine.\n\nsrc/app.py\n",
        "src/app.py\n\n---\n",
    ],
)
@pytest.mark.parametrize("layout", ["{head}{block}", "{head}```python\n{block}```", "Fix:\n~~~\n{head}{block}~~~\n"])
def test_a_blocks_file_name(head, layout):
    assert applied(BEFORE, layout.format(head=head, block=BLOCK)) == AFTER


@pytest.mark.parametrize("label", ["src/app.py", "python:src/app.py", 'python title="src/app.py"'])
def test_a_file_name_in_the_fences_label(label):
    assert applied(BEFORE, f"```{label}\n{BLOCK}```") == AFTER


@pytest.mark.parametrize(
    "path", ["__init__.py", "Makefile", ".env", "my notes.md", "docs/how to fix.md", "app/[id]/(x)/+p.ts"]
)
@pytest.mark.parametrize("style", ["{}", "**{}**", "`{}`:"])
def test_unusual_file_names(path, style):
    assert applied({path: "a\n"}, f"{style.format(path)}\n{BLOCK}") == {path: "b\n"}


@pytest.mark.parametrize("between", ["", "\n", "```\n\nThen:\n```py\n", "And `self.c` too.\n", "Also\n"])
def test_blocks_share_a_name(between):
    assert applied({"f.py": "a\nc\n"}, f"f.py\n```\n{BLOCK}{between}{block('c', 'd')}```") == {"f.py": "b\nd\n"}


@pytest.mark.parametrize(
    "reply",
    [
        "src/app.py\n<<<<< SEARCH\na\n=====\nb\n>>>>> REPLACE",
        "src/app.py\n<<<<<<< SEARCH \na\n======= \nb\n>>>>>>> REPLACE \n",
        "1. src/app.py\n   ```\n   <<<<<<< SEARCH\n   a\n   =======\n   b\n   >>>>>>> REPLACE\n   ```",
    ],
)
def test_loose_markers(reply):
    assert applied(BEFORE, reply) == AFTER


@pytest.mark.parametrize(
    "reply",
    [
        BLOCK,
        f"In a.py or src/app.py:\n{BLOCK}",
        f"src/app.py\n{BLOCK}\nIn a.py or b.py:\n{BLOCK}",
        f"src/app.py\n{BLOCK}\nother.py\n",
        f"src/app.py\n{BLOCK}\nother.py\n<<<<",
        f"```\nsrc/app.py\n{BLOCK}",
        f"src/app.py\n{BLOCK}c\n=======\nd\n>>>>>>> REPLACE\n",
        f"src/app.py\n<<<<<<< SEARCH\na\n=======\n{BLOCK}",
        "src/app.py\n<<<<<<< SEARCH\na\n>>>>>>> REPLACE\n",
        "src/app.py\n<<<<<<< SEARCH\na\n=======\nb\n=======\n>>>>>>> REPLACE\n",
    ],
)
def test_doubtful_blocks(reply):
    assert not isinstance(refusal(BEFORE, reply), NoEditFound)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("f.py", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic", "b"),
        ("f.rst", "Changes\n=======\nNone.", "Changes\n=======\nSome."),
        ("f.rst", "Intro", "Intro\n\nChanges\n======="),
    ],
)
@in_every_form
def test_dividers_as_content(form, path, old, new):
    assert applied({path: f"{old}\n"}, form(path, (old, new))) == {path: f"{new}\n"}


def test_a_stale_block_is_not_split_at_an_underline():
    reply = as_blocks("f.md", ("Changes\n=======\nOld.", "Changes\n=======\nNew."))
    assert refusal({"f.md": "Changes\n-------\nOld.\n"}, reply)


def test_json_keeps_its_other_keys():
    answer = json.loads(JSON) | {"explanation": "Why.", "validation_steps": ["Test."], "confidence": {"app": 0.9}}
    diff = parse_reply(json.dumps(answer))
    assert (diff.explanation, diff.validation_steps, diff.extras) == ("Why.", ("Test.",), {"confidence": {"app": 0.9}})
    assert parse_reply(json.dumps(diff.as_json())) == diff


@pytest.mark.parametrize("form", [as_blocks, as_diff])
def test_prose_becomes_the_explanation(form):
    assert parse_reply(f"<think>Hm.</think>Why.\n{form('f', ('a', 'b'))}Done.").explanation == "Why.\n\nDone."


def test_map_text_reaches_every_text():
    diff = parse_reply(entries(*json.loads(JSON)["files"], create("new", "c"))).map_text(lambda path, text: path + text)
    [hunk] = diff.files[0].hunks
    assert (hunk.old, hunk.new, diff.files[1].content) == ("src/app.pya", "src/app.pyb", "newc")


class TestFindJsonObject:
    def test_finds_the_object_with_any_key(self):
        reply = '<think>{"read": 1}</think>Not {"x": 1} but\n```json\n{"search": ["a\nb",],}\n```'
        assert find_json_object(reply, "read", "search") == {"search": ["a\nb"]}

    @pytest.mark.parametrize("reply", ["No.", '{"other": {"read": 1}}', "Open a block with {"])
    def test_none(self, reply):
        with pytest.raises(NoEditFound):
            find_json_object(reply, "read")

    @pytest.mark.parametrize(
        "reply", ['{"read": [1', '{"why": "Because', '{"read": 1} {"read": 2}', '{"a": "b"c", "read": 1}']
    )
    def test_cut_off_malformed_or_undecided(self, reply):
        with pytest.raises(EditRefused) as caught:
            find_json_object(reply, "read")
        assert not isinstance(caught.value, NoEditFound)
