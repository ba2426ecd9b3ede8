import json

import pytest

from agents.ask.replies import Keywords, read_code, read_keywords, read_ranking, read_summary


@pytest.mark.parametrize(
    "reply",
    [
        "Here it is:\n```python\ntotal = 1\n```\nEnjoy.",
        "```\ntotal = 1",
        "total = 1",
        "<think>\n```\nno = 1\n```\n</think>\n~~~\ntotal = 1\n~~~",
    ],
)
def test_imagined_code_is_found(reply):
    assert read_code(reply) == "total = 1"


@pytest.mark.parametrize("listed", [[["tax", "vat"]], {"tax": ["vat"]}, [{"keyword": "tax", "variants": ["vat", 3]}]])
def test_keywords_may_come_in_several_shapes(listed):
    assert read_keywords(json.dumps({"question": "Tax?", "keywords": listed})) == Keywords("Tax?", [["tax", "vat"]])


def test_no_more_than_eight_keywords_are_kept():
    assert read_keywords(json.dumps({"keywords": list("abcdefghij")})).groups == [[letter] for letter in "abcdefgh"]


def test_a_ranking_keeps_only_real_candidates_once():
    assert read_ranking('{"best": [3, "1", 3, 0, -1, 4, true, null, [2]]}', 3) == [2, 0]


def test_a_long_summary_ends_at_a_sentence():
    assert read_summary(json.dumps({"summary": "Adds\ntax. " + "And so on " * 50})) == "Adds tax."


@pytest.mark.parametrize("reply", ["", "I cannot help with that.", "```\n```", "<think>x = 1"])
def test_a_refusal_is_not_code(reply):
    assert read_code(reply) is None


@pytest.mark.parametrize("value", ["null", "7", "[]", '" "', "{}", '["cut'])
def test_a_value_of_the_wrong_kind_is_unusable(value):
    assert read_keywords(f'{{"keywords": {value}}}') is None
    assert read_ranking(f'{{"best": {value}}}', 9) is None
    assert read_summary(f'{{"summary": {value}}}') is None
