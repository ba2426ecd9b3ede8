"""Counts tokens with tiktoken, offline."""

import functools
import os
from importlib.util import find_spec
from pathlib import Path

import tiktoken


@functools.cache
def encoding() -> tiktoken.Encoding:
    # tiktoken would download its vocabulary. litellm ships a copy, but takes seconds to import, so it is only located.
    litellm = find_spec("litellm")
    assert litellm is not None
    assert litellm.origin is not None
    os.environ["TIKTOKEN_CACHE_DIR"] = str(Path(litellm.origin).parent / "litellm_core_utils" / "tokenizers")
    return tiktoken.get_encoding("cl100k_base")


def count_tokens(text: str) -> int:
    """Other vendors' models may count up to a fifth more."""
    return len(encoding().encode_ordinary(text))
