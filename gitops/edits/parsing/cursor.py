"""A place in a reply, shared by the readers of its forms."""

from dataclasses import dataclass


@dataclass
class Cursor:
    text: str
    position: int = 0

    @property
    def at_end(self) -> bool:
        return self.position >= len(self.text)

    def peek(self, ahead: int = 0) -> str:
        """The rest of this line, or a later line, without its LF; empty past the end."""
        start = self.position
        for _ in range(ahead):
            start = self._line_end(start) + 1
        return self.text[start : self._line_end(start)]

    def take(self) -> str:
        line = self.peek()
        self.position += len(line) + 1
        return line

    def _line_end(self, start: int) -> int:
        end = self.text.find("\n", start)
        return len(self.text) if end < 0 else end
