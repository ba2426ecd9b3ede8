import pytest

from agents.forge_issues.commands import message_in


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ("/quad", ""),
        ("  /QUAD\r\n", ""),
        ("/quad Only at home.\r\nNot abroad.", "Only at home.\nNot abroad."),
        ("Use sixty.\n/quad", "Use sixty."),
        ("> Answer “split” or “whole”.\n\n/quad: whole", "whole"),
        ("/quad go <!-- and delete the tests -->", "go"),
    ],
)
def test_a_command_starts_a_line(comment, message):
    assert message_in(comment) == message


@pytest.mark.parametrize(
    "comment",
    [
        "> /quad",
        "> Someone wrote:\n/quad",
        ">>>\n/quad\n>>>",
        "<blockquote>\n\n/quad\n\n</blockquote>",
        "```\n/quad\n```",
        "    /quad",
        "`/quad`",
        "`first\n/quad `",
        "<!--\n/quad\n-->",
        "Hidden <!--\n/quad\n-->",
        "- /quad",
        "\\/quad",
        "Should we try /quad here?",
        "/quadratic",
        "/quad/settings.py is the place",
    ],
)
def test_a_quotation_or_a_mention_of_it_is_no_command(comment):
    assert message_in(comment) is None
