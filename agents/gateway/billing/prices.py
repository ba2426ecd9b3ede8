"""What tokens cost, in exact decimals."""

from dataclasses import dataclass
from decimal import Decimal

MILLION = Decimal(1_000_000)
ZERO = Decimal(0)


@dataclass(frozen=True)
class Usage:
    """As providers report it: the input includes what was read from or written to a cache, the output any reasoning."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0

    def without_caching(self) -> "Usage":
        return Usage(self.input_tokens, self.output_tokens, reasoning_tokens=self.reasoning_tokens)


@dataclass(frozen=True)
class Rates:
    """US dollars for a million tokens."""

    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal

    def cost(self, usage: Usage) -> Decimal:
        fresh = max(0, usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens)
        return (
            fresh * self.input
            + usage.cached_tokens * self.cache_read
            + usage.cache_write_tokens * self.cache_write
            + usage.output_tokens * self.output
        ) / MILLION

    def upper_bound(self, input_tokens: int, output_tokens: int) -> Decimal:
        dearest_input = max(self.input, self.cache_read, self.cache_write)
        return (input_tokens * dearest_input + output_tokens * self.output) / MILLION

    def affordable_output(self, usd: Decimal, input_tokens: int, wanted: int) -> int:
        """How many of the wanted output tokens that sum pays for, after the input."""
        if self.upper_bound(input_tokens, wanted) <= max(usd, ZERO):
            return wanted
        left = usd - self.upper_bound(input_tokens, 0)
        return int(left * MILLION // self.output) if left > 0 else 0


def dollars(usd: Decimal) -> str:
    """In cents, with more places for the fractions of a cent that one call can cost."""
    if usd and abs(usd) < Decimal("0.0001"):
        return "under $0.0001"
    places = 4 if abs(usd) < 1 and usd != round(usd, 2) else 2
    return f"{'-' if usd < 0 else ''}${abs(usd):,.{places}f}"


def round_up(usd: Decimal) -> Decimal:
    """To a figure that looks well on an axis, as does its half."""
    usd = max(usd, Decimal("0.001"))
    unit = Decimal(1).scaleb(usd.adjusted())
    return next(step * unit for step in (1, 2, 3, 4, 6, 8, 10) if step * unit >= usd)
