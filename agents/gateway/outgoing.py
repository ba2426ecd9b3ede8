"""A prompt as it is sent to a provider: filtered by the privacy rules, masked, counted and cut to fit."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from agents.gateway.privacy import is_never_sent, local_only_paths
from agents.gateway.prompt import Part, Prompt
from gitops.models import Repository
from indexing.languages.tokens import count_tokens
from quad.core.text import storable
from quad.security.detection.known import NO_SECRETS, KnownSecrets
from quad.security.masking import mask
from quad.security.stored_secrets import reread_stored_secrets

SEPARATOR = "\n\n"
# Allowances for what a provider wraps around each part, and around the whole conversation.
_FRAMING_PER_PART = 12
_FRAMING = 64


def token_upper_bound(text: str, counted: int) -> int:
    """An upper bound on any vendor's token count, given tiktoken's count.

    Some split words finer by half, and some give each digit a token. None takes more than one for a byte.
    """
    size = len(text.encode())
    return min(size, max(size // 3, counted * 8 // 5 + sum(map(text.count, "0123456789"))) + 1)


@dataclass(frozen=True)
class Piece:
    role: str
    part: Part
    tokens: int
    token_upper_bound: int
    local_only_paths: list[str]


@dataclass(frozen=True)
class OutgoingPrompt:
    pieces: tuple[Piece, ...]
    left_out: tuple[dict[str, str], ...] = ()

    @classmethod
    def of(cls, prompt: Prompt, repository: Repository | None, known: KnownSecrets = NO_SECRETS) -> "OutgoingPrompt":
        reread_stored_secrets()
        pieces, left_out = [], []
        for message in prompt.messages:
            for part in message.parts:
                if is_never_sent(part, repository):
                    left_out.append(_omission(part, "never send"))
                elif text := storable(mask(part.text, part.quoted_path, known)):
                    tokens, local_only = count_tokens(text), local_only_paths(part, repository)
                    sent = replace(part, text=text)
                    pieces.append(Piece(message.role, sent, tokens, token_upper_bound(text, tokens), local_only))
        return cls(tuple(pieces), tuple(left_out))

    @property
    def likely_tokens(self) -> int:
        return _FRAMING + sum(map(_likely_tokens, self.pieces))

    @property
    def token_upper_bound(self) -> int:
        return _FRAMING + sum(piece.token_upper_bound + _FRAMING_PER_PART for piece in self.pieces)

    @property
    def local_only_paths(self) -> list[str]:
        return [path for piece in self.pieces for path in piece.local_only_paths]

    def without(self, is_unwanted: Callable[[Piece], bool], reason: str) -> "OutgoingPrompt":
        omissions = tuple(_omission(piece.part, reason) for piece in self.pieces if is_unwanted(piece))
        return OutgoingPrompt(
            tuple(piece for piece in self.pieces if not is_unwanted(piece)), self.left_out + omissions
        )

    def shrunk_to(self, tokens: int) -> "OutgoingPrompt":
        """Leave out optional parts, last first, until it fits or none is left."""
        excess, dropped = self.likely_tokens - tokens, set()
        for piece in reversed(self.pieces):
            if excess > 0 and piece.part.is_optional:
                excess -= _likely_tokens(piece)
                dropped.add(id(piece))
        return self.without(lambda piece: id(piece) in dropped, "too long for the model")

    def messages(self, *, mark_cache: bool = False) -> list[dict[str, Any]]:
        """With `mark_cache`, in blocks, with Anthropic's marks where a later call is likely to begin the same."""
        marked = self._cache_points() if mark_cache else set()
        messages = []
        for role, group in groupby(enumerate(self.pieces), key=lambda numbered: numbered[1].role):
            content: Any
            if mark_cache:
                content = [_block(piece.part.text + SEPARATOR, index in marked) for index, piece in group]
            else:
                content = SEPARATOR.join(piece.part.text for _, piece in group)
            messages.append({"role": role, "content": content})
        return messages

    def _cache_points(self) -> set[int]:
        """The end of the stable parts and, once a conversation has had a turn, its end."""
        stable = next((index for index, piece in enumerate(self.pieces) if not piece.part.is_stable), len(self.pieces))
        has_turns = any(piece.role == "assistant" for piece in self.pieces)
        return {stable - 1, len(self.pieces) - 1} if has_turns else {stable - 1}

    def digest(self, *context: object) -> str:
        return hashlib.sha256(json.dumps([context, self.messages()]).encode()).hexdigest()

    def as_transcript(self) -> dict[str, Any]:
        parts = [
            {
                "role": piece.role,
                "source": piece.part.source,
                "path": storable(piece.part.path),
                "start_line": piece.part.start_line,
                "end_line": piece.part.end_line,
                "tokens": piece.tokens,
                "text": piece.part.text,
            }
            for piece in self.pieces
        ]
        return {"parts": parts, "left_out": list(self.left_out)}


def _likely_tokens(piece: Piece) -> int:
    return piece.tokens * 6 // 5 + _FRAMING_PER_PART


def _omission(part: Part, reason: str) -> dict[str, str]:
    return {"source": part.source, "path": storable(part.path), "reason": reason}


def _block(text: str, is_marked: bool) -> dict[str, Any]:
    return {"type": "text", "text": text} | ({"cache_control": {"type": "ephemeral"}} if is_marked else {})
