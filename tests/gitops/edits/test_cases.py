import base64
import json
from pathlib import Path

import pytest

from gitops.edits import EditRefused, apply_reply


def load(name):
    with (Path(__file__).parent / "cases" / name).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def tree(files):
    return {
        path: content.encode() if isinstance(content, str) else base64.b64decode(content["base64"])
        for path, content in files.items()
    }


@pytest.mark.parametrize("case", load("edits.jsonl"), ids=lambda case: f"{case['id']}-{case['kind']}")
def test_labelled_case(case):
    try:
        result = apply_reply(tree(case["files"]), case["reply"])
    except EditRefused:
        assert case["expect"] != "apply", case["why"]
    else:
        assert case["expect"] != "refuse", case["why"]
        assert result == tree(case["result"]), case["why"]


@pytest.mark.parametrize("case", load("small_model_replies.jsonl"))
def test_a_small_models_reply_ends_in_a_tree_or_a_reason(case):
    try:
        outcome = apply_reply(tree(case["files"]), case["reply"])
    except EditRefused as refusal:
        outcome = str(refusal)
    assert outcome
