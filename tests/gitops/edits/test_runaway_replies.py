"""A model stuck in a loop repeats one fragment. At this length, work that grows with the square would never finish."""

import pytest

from tests.gitops.edits.replies import as_blocks, refusal

LENGTH = 400_000


@pytest.mark.parametrize(
    "fragment",
    [
        "{",
        '{"',
        '{"a":',
        "{/*",
        '{//"',
        "{ ",
        "<think>",
        "<think></think>--",
        "</think>{",
        "`",
        " ",
        "\\",
        "a.",
        "--- a\n",
    ],
)
@pytest.mark.parametrize("start", ["", "--- a/f\n+++ b/f\n@@ -1 +1 @@\n"])
def test_a_repeated_fragment_ends_in_a_short_refusal(start, fragment):
    assert len(str(refusal({"f": "a\n"}, start + fragment * (LENGTH // len(fragment))))) < 1000


def test_endless_hunks_are_refused():
    assert "more than 5000 hunks" in str(refusal({"f": "a\n"}, as_blocks("f", *[("a", "b")] * 5001)))


def test_an_endless_chain_of_blocks_is_refused():
    chain = ((f"step {number}", f"step {number + 1}") for number in range(1000))
    assert "build on one another" in str(refusal({"f": "step 0\n"}, as_blocks("f", *chain)))
