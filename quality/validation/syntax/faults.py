from typing import NamedTuple


class Fault(NamedTuple):
    """One complaint of a parser."""

    line: int
    message: str
    is_certain: bool = True

    def doubted(self) -> "Fault":
        return self._replace(is_certain=False)
