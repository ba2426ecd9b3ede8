import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitops.edits import EditRefused, apply_reply, decode_text, split_lines
from tests.gitops.edits.replies import as_json, entries, in_every_form, rename

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\nn = 1\n"


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from([b"", codecs.BOM_UTF8, codecs.BOM_UTF16_BE, b"# coding: sjis\n"]), st.binary())
def test_text_encodes_back_to_the_same_bytes(start, rest):
    if decoded := decode_text(start + rest):
        assert decoded.encode(decoded.text) == start + rest
        assert b"\0" not in decoded.text.encode()
        assert "".join(split_lines(decoded.text)) == decoded.text


@pytest.mark.parametrize(
    ("text", "lines"),
    [("", []), ("a\r\nb", ["a\r\n", "b"]), ("a\rb\r", ["a\r", "b\r"]), ("a\rb\f\u2028\n\n", ["a\rb\f\u2028\n", "\n"])],
)
def test_split_lines(text, lines):
    assert split_lines(text) == lines


@in_every_form
@pytest.mark.parametrize(
    ("encoding", "head", "word"),
    [
        ("utf-16-be", "\ufeff", "é"),
        ("utf-32-le", "\ufeff", "😀"),
        ("shift_jis", "# coding: shift_jis\n", "表ソ"),
        ("koi8-r", "#!/bin/python\n# vim: set fileencoding=koi8-r\n", "мир"),
        ("latin-1", '<?xml version="1.0" encoding="ISO-8859-1"?>\n', "é"),
        ("cp1251", '<meta charset="windows-1251">\n', "мир"),
        ("utf-8", "# coding: latin-1\n# é\n", "東"),
        ("utf-8", "# coding: rot13\n", "東"),
    ],
)
def test_new_text_is_written_in_the_files_encoding(form, encoding, head, word):
    result = apply_reply({"f": f"{head}a\n".encode(encoding)}, form("f", ("a", word)))
    assert result == {"f": f"{head}{word}\n".encode(encoding)}


@in_every_form
@pytest.mark.parametrize(
    ("encoding", "word"),
    [("shift_jis", "表示ソ能"), ("cp932", "こんにちは"), ("cp1251", "мир"), ("latin-1", "é\x85\x81")],
)
def test_an_ascii_edit_applies_to_an_undeclared_encoding(form, encoding, word):
    before = {"f": f"# {word}\nn = 1\n".encode(encoding)}
    after = {"f": f"# {word}\nn = 2\n".encode(encoding)}
    assert apply_reply(before, form("f", ("n = 1", "n = 2"))) == after
    shown = split_lines(decode_text(before["f"]).text)[0]
    assert apply_reply(before, form("f", (f"{shown}n = 1", f"{shown}n = 2"))) == after


def test_replacement_characters_in_context_do_not_reach_the_file():
    reply = as_json("f", ("caf\ufffd\nn = 1", "caf\ufffd\nn = 2"))
    assert apply_reply({"f": b"caf\xe9\nn = 1\n"}, reply) == {"f": b"caf\xe9\nn = 2\n"}


@pytest.mark.parametrize("new", ["ü", "é"])
def test_new_letters_are_not_written_in_a_guessed_encoding(new):
    with pytest.raises(EditRefused, match="declares no encoding"):
        apply_reply({"f": "йод\nn = 1\n".encode("cp1251")}, as_json("f", ("n = 1", new)))


def test_a_binary_file_can_be_moved_but_not_edited():
    assert apply_reply({"a": PNG}, entries(rename("a", "b"))) == {"b": PNG}
    with pytest.raises(EditRefused, match="binary"):
        apply_reply({"a": PNG}, as_json("a", ("n = 1", "n = 2")))
