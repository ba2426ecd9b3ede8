import pytest

from agents.chat.mentions import Mention, complete_mention, find_mentions
from agents.chat.replies import words_before_json

PATHS = ["shop/cart.py", "tests/test_cart.py", "shop/__init__.py", "tests/__init__.py", "app/(admin)/page.tsx"]


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        ("See @shop/cart.py.", [Mention("shop/cart.py")]),
        ("(@cart.py) and @cart.py's", [Mention("shop/cart.py")]),
        ("@cart.py:9-3 @cart.py:0", [Mention("shop/cart.py", 3, 9), Mention("shop/cart.py", 1, 1)]),
        ("请看@shop/cart.py和@test_cart.py\uff0c谢谢", [Mention("shop/cart.py"), Mention("tests/test_cart.py")]),
        ("@app/(admin)/page.tsx?", [Mention("app/(admin)/page.tsx")]),
        ("@__init__.py @property me@cart.py\n```\n@cart.py\n```", []),
    ],
)
def test_mentions(text, mentions):
    assert find_mentions(text, PATHS) == mentions


def test_completion_prefers_the_name_and_forgives_missing_letters():
    assert complete_mention("CART", PATHS) == ["shop/cart.py", "tests/test_cart.py"]
    assert complete_mention("tstcrt", PATHS) == ["tests/test_cart.py"]


def test_json_for_the_server_is_hidden_however_little_has_arrived():
    reply = '```json\n{"files": [{"path": "a.py"'
    assert {words_before_json(reply[:length]) for length in range(len(reply))} == {""}


def test_a_quoted_package_file_is_only_an_answer(say, model):
    answer = 'It has:\n\n```json\n{"files": ["dist"]}\n```\n\nSo only dist is published.'
    model.reply("chat", answer)
    assert words_before_json(answer) == say("What is published?")["content"] == answer


def test_an_edit_of_no_files_is_its_explanation(say, model):
    model.reply("chat", {"files": [], "explanation": "It already does."})
    assert say("Make fifty free").items() >= {"content": "It already does.", "change": None}.items()
