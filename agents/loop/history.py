"""A conversation's messages. They are only ever appended to, until the model's context is nearly full."""

from dataclasses import dataclass, field, replace

from agents.gateway.prompt import Message, Part, Prompt
from quad.core.text import one_line
from quality.shell.shell import NOTES

KEPT_SHARE = 0.3
MAX_LISTED_CALLS = 60
COMPACTED = "earlier.txt"

_FROM_PEOPLE = ("review", "answers")


def _length(message: Message) -> int:
    return sum(len(part.text) for part in message.parts) + sum(len(call.arguments) for call in message.calls)


@dataclass
class History:
    opening: Prompt
    messages: list[Message] = field(default_factory=list)
    compacted: int = 0  # So many of the messages are left out.
    unsigned: int = 0  # So many were written before that, and have lost their thinking.

    def add(self, *messages: Message) -> None:
        self.messages += [message for message in messages if message.parts or message.calls]

    def next_cut(self) -> int | None:
        """Where to compact next, at the start of a reply. None if there is nothing more to leave out."""
        starts = [at for at, one in enumerate(self.messages) if one.role == "assistant" and at > self.compacted]
        room = KEPT_SHARE * sum(map(_length, self.messages[self.compacted :]))
        fitting = (at for at in starts if sum(map(_length, self.messages[at:])) <= room)
        return next(fitting, len(self.messages) if self.compacted < len(self.messages) else None)

    def left_out(self) -> str:
        texts = (
            [*(part.text for part in one.parts), *(f"{call.name} {call.arguments}" for call in one.calls)]
            for one in self.messages[: self.compacted]
        )
        return "\n".join(text for message in texts for text in message)

    def _summary(self) -> Message:
        """It takes no model: the work is in the tree, and what people said is kept whole."""
        old = self.messages[: self.compacted]
        calls = [f"- {one_line(f'{call.name} {call.arguments}')[:150]}" for message in old for call in message.calls]
        heading = f"# Your work so far\nIt is in the work tree. To make room, the results moved to {NOTES}/{COMPACTED}."
        parts = [part for message in old for part in message.parts]
        sources = tuple(sorted({path for part in parts for path in part.paths}))
        last_words = [part.text[:1000] for part in parts if part.source == "history" and part.text][-1:]
        listed = Part("\n".join([heading, *calls[-MAX_LISTED_CALLS:], *last_words]), "history", derived_from=sources)
        last_tests = [part for part in parts if part.source == "tests"][-1:]
        return Message("user", (listed, *(part for part in parts if part.source in _FROM_PEOPLE), *last_tests))

    def prompt(self) -> Prompt:
        if not self.compacted:
            return self.opening.with_messages(*self.messages)
        earlier = (replace(one, thinking={}, author="") for one in self.messages[self.compacted : self.unsigned])
        return self.opening.with_messages(self._summary(), *earlier, *self.messages[self.unsigned :])

    def whole(self) -> Prompt:
        return self.opening.with_messages(*self.messages)
