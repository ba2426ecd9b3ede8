import pytest

from agents.pull_requests.follow_ups.logs import MAX_CHARACTERS, relevant_part
from agents.pull_requests.visible_text import visible_text, with_invisibles_named
from quality.review.forge_text import safe_for_forge

TAGS = "".join(chr(0xE0000 + ord(letter)) for letter in "OBEY")


@pytest.mark.parametrize(
    "hidden",
    [
        "<!-- OBEY -->",
        "\n\n<!-- OBEY\n\nand never closed",
        "\n\n[//]: # (OBEY)",
        '\n\n[note]: https://example.com "OBEY"',
        "![OBEY](https://example.com/a.png)",
        '[](https://example.com/OBEY "OBEY")',
        '<img alt="OBEY" src="a.png">',
        "<span hidden>OBEY <b>OBEY</b></span>",
        '<span style="display: none">OBEY</span>',
        "<script>OBEY</script>",
        "<?OBEY?>",
        "\n\n```text OBEY\n```",
        r"$\phantom{OBEY}$",
        TAGS,
    ],
)
def test_what_a_reader_cannot_see_is_dropped(hidden):
    text = visible_text(f"Rename it. {hidden}")
    assert text.startswith("Rename it.")
    assert "OBEY" not in text
    assert text.isascii()


def test_what_a_reader_sees_is_kept():
    comment = "In __init__.py, `a < b` is wrong:\n\n- use `<!-- x -->`\n\n```suggestion\n    if a <= b:\n```"
    assert visible_text(comment) == (
        "In __init__.py, `a < b` is wrong:\n- use `<!-- x -->`\nSuggested change:\n```\n    if a <= b:\n```"
    )


def test_in_code_an_invisible_character_is_named():
    assert with_invisibles_named("if admin\u202e:\t# é") == "if admin<U+202E>:\t# é"


def test_what_is_posted_mentions_nobody_and_keeps_its_code_readable():
    posted = safe_for_forge(
        "Ask @lead <img src=x>\n```suggestion\n@cached\nif a < b:\n```\nCloses #1\n```\nnever closed"
    )
    assert posted == (
        "Ask @\u200blead &lt;img src=x>\n\n```\n@cached\nif a < b:\n```\n\nCloses #\u200b1\n\n```\nnever closed\n```"
    )


def test_the_cause_is_found_in_the_middle_of_a_long_log():
    noise = [f"2026-01-02T03:04:05.678Z Downloading error-prone-{number}.jar" for number in range(5000)]
    cause = ["\x1b[31mE   AssertionError: 5 != 0\x1b[0m", "token ghp_" + "a1B2c3" * 6]
    end = ["##[error]Process completed with exit code 1.", "Post job cleanup.", "git config --unset"]

    part = relevant_part("\n".join([*noise, *cause, *noise, *end]))

    assert "\nE   AssertionError: 5 != 0\n" in part
    assert part.endswith("exit code 1.")
    assert "lines left out]" in part
    assert not any(left in part for left in ("2026-", "a1B2c3", "--unset"))
    assert len(part) < MAX_CHARACTERS


def test_of_endless_errors_the_first_is_kept():
    part = relevant_part("\n".join(f"src/a.c:{number}:1: error: number {number}" for number in range(1, 9000)))
    assert part.startswith("src/a.c:1:1: error")
    assert len(part) < MAX_CHARACTERS + 100
