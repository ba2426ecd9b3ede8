"""A prompt as it is sent to a provider: filtered by the privacy rules, masked, counted and cut to fit."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from agents.gateway.images import EncodedImage
from agents.gateway.privacy import is_never_sent, local_only_paths
from agents.gateway.prompt import Message, Part, Prompt
from agents.gateway.tool_calls import describe_tools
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
_NOT_SHOWN = " You cannot see it. Do not guess what it shows: go by the text, and say so if that is not enough."


def token_upper_bound(text: str, counted: int) -> int:
    """An upper bound on any vendor's token count, given tiktoken's count.

    Some split words finer by half, and some give each digit a token. None takes more than one for a byte.
    """
    size = len(text.encode())
    return min(size, max(size // 3, counted * 8 // 5 + sum(map(text.count, "0123456789"))) + 1)


@dataclass(frozen=True)
class Piece:
    message: int  # Its place in the prompt.
    part: Part
    tokens: int
    token_upper_bound: int
    local_only_paths: list[str]
    image: EncodedImage | None = None

    @property
    def is_text(self) -> bool:
        """The others are here to be counted and logged. Providers take them in fields of their own."""
        return self.part.source not in ("tools", "call", "thinking")


def _parts_of(prompt: Prompt, message: Message) -> Iterator[Part]:
    if message.role == "system" and prompt.tools:
        yield Part(describe_tools(prompt.tools), "tools", is_stable=True)
    yield Part(message.thinking.get("reasoning_content", ""), "thinking")
    yield from message.parts
    yield from (Part(f"{call.name} {call.arguments}", "call") for call in message.calls)


@dataclass(frozen=True)
class OutgoingPrompt:
    prompt: Prompt
    pieces: tuple[Piece, ...]
    left_out: tuple[dict[str, str], ...] = ()

    @classmethod
    def of(cls, prompt: Prompt, repository: Repository | None, known: KnownSecrets = NO_SECRETS) -> "OutgoingPrompt":
        reread_stored_secrets()
        pieces, left_out = [], []
        for number, message in enumerate(prompt.messages):
            for part in _parts_of(prompt, message):
                if is_never_sent(part, repository):
                    left_out.append(_omission(part, "never send"))
                    if message.role != "tool":
                        continue
                    part = Part("This is withheld.", part.source)  # Every call must have its result.
                if text := storable(mask(part.text, part.quoted_path, known)):
                    tokens, local_only = count_tokens(text), local_only_paths(part, repository)
                    sent = replace(part, text=text)
                    pieces.append(Piece(number, sent, tokens, token_upper_bound(text, tokens), local_only))
        return cls(prompt, tuple(pieces), tuple(left_out))

    @property
    def likely_tokens(self) -> int:
        return _FRAMING + sum(map(_likely_tokens, self.pieces))

    @property
    def token_upper_bound(self) -> int:
        return _FRAMING + sum(piece.token_upper_bound + _FRAMING_PER_PART for piece in self.pieces)

    @property
    def local_only_paths(self) -> list[str]:
        return [path for piece in self.pieces for path in piece.local_only_paths]

    @property
    def image_ids(self) -> list[str]:
        return [piece.part.image for piece in self.pieces if piece.part.image]

    def with_images(self, images: Mapping[str, EncodedImage], model_name: str) -> "OutgoingPrompt":
        """For one model, which is told of each image that is not among these."""

        def completed(piece: Piece) -> Piece:
            if image := images.get(piece.part.image):
                part, tokens, bound = piece.part, image.likely_tokens, image.token_upper_bound(model_name)
            else:
                part = replace(piece.part, text=piece.part.text + _NOT_SHOWN)
                tokens, bound = count_tokens(_NOT_SHOWN), len(_NOT_SHOWN)
            return Piece(
                piece.message,
                part,
                piece.tokens + tokens,
                piece.token_upper_bound + bound,
                piece.local_only_paths,
                image,
            )

        return replace(self, pieces=tuple(completed(one) if one.part.image else one for one in self.pieces))

    def without(self, is_unwanted: Callable[[Piece], bool], reason: str) -> "OutgoingPrompt":
        omissions = tuple(_omission(piece.part, reason) for piece in self.pieces if is_unwanted(piece))
        kept = tuple(piece for piece in self.pieces if not is_unwanted(piece))
        return replace(self, pieces=kept, left_out=self.left_out + omissions)

    def shrunk_to(self, tokens: int) -> "OutgoingPrompt":
        """Leave out optional parts, last first, until it fits or none is left."""
        excess, dropped = self.likely_tokens - tokens, set()
        for piece in reversed(self.pieces):
            if excess > 0 and piece.part.is_optional:
                excess -= _likely_tokens(piece)
                dropped.add(id(piece))
        return self.without(lambda piece: id(piece) in dropped, "too long for the model")

    def digest(self, *context: object) -> str:
        texts = [(piece.message, piece.part.text + piece.part.image) for piece in self.pieces]
        return hashlib.sha256(json.dumps([context, texts]).encode()).hexdigest()

    def as_transcript(self) -> dict[str, Any]:
        parts = [
            {
                "role": self.prompt.messages[piece.message].role,
                "source": piece.part.source,
                "path": storable(piece.part.path),
                "start_line": piece.part.start_line,
                "end_line": piece.part.end_line,
                "tokens": piece.tokens,
                "text": piece.part.text,
                **({"image": piece.part.image} if piece.image and piece.part.path else {}),
            }
            for piece in self.pieces
        ]
        return {"parts": parts, "left_out": list(self.left_out)}


def _likely_tokens(piece: Piece) -> int:
    return piece.tokens * 6 // 5 + _FRAMING_PER_PART


def _omission(part: Part, reason: str) -> dict[str, str]:
    return {"source": part.source, "path": storable(part.path), "reason": reason}
