"""Shortens a chain of branches, of which the first that matches wins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby

from quality.simplifier.conditions import Minimiser
from quality.simplifier.expressions import Expression, join, length_of
from quality.simplifier.tables import Space

_MAX_OUTPUTS_TO_PERMUTE = 6
_MAX_ROWS_TO_PERMUTE = 4096  # Summed over the subsets of the outputs.


@dataclass(frozen=True)
class Branch:
    condition: Expression
    output: str
    position: int = -1  # In the original chain.
    has_effects: bool = False


def size_of(chain: Sequence[Branch]) -> tuple[int, int]:
    """Branches, then literals."""
    return len(chain), sum(length_of(branch.condition) for branch in chain)


def reduction_percent(before: tuple[int, int], after: tuple[int, int]) -> float:
    """Of the branches or, where their number stays, of the literals."""
    old, new = (before[0], after[0]) if before[0] != after[0] else (before[1], after[1])
    return round(100 * (old - new) / old, 2) if old else 0.0


def outcomes(space: Space, chain: Sequence[Branch], default: str | None) -> dict[str | None, int]:
    """The rows that end in each output."""
    found: dict[str | None, int] = {}
    remaining = space.everything
    for branch in chain:
        if taken := remaining & space.table(branch.condition):
            found[branch.output] = found.get(branch.output, 0) | taken
            remaining ^= taken
    if remaining:
        found[default] = found.get(default, 0) | remaining
    return found


def minimise(space: Space, chain: Sequence[Branch], default: str | None, *, preserve_order: bool) -> list[Branch]:
    """Never more branches, and never more literals.

    A branch with side effects stays as it is, and the same inputs reach it. Since it may change any variable, the
    stretches on either side are shortened separately.
    """
    minimiser = Minimiser(space)
    result: list[Branch] = []
    seen = 0
    for has_effects, group in groupby(chain, key=lambda branch: branch.has_effects):
        branches = list(group)
        seen += len(branches)
        if not has_effects:
            stretch = _Stretch(minimiser, branches, default if seen == len(chain) else None, preserve_order)
            branches = stretch.shortest()
        result += branches
    return result


class _Stretch:
    def __init__(self, minimiser: Minimiser, chain: list[Branch], default: str | None, preserve_order: bool) -> None:
        self.minimiser, self.space = minimiser, minimiser.space
        self.chain, self.default, self.preserve_order = chain, default, preserve_order
        self.wanted = outcomes(self.space, chain, default)
        self.max_literals = size_of(chain)[1]

    def shortest(self) -> list[Branch]:
        edited = self._merged(self.chain)
        edited = self._tightened(edited)
        while len(merged := self._merged(edited)) < len(edited):
            edited = self._tightened(merged)
        rebuilt = (chain for chain in self._rebuilt(edited) if size_of(chain)[1] <= self.max_literals)
        return min([self.chain, edited, *rebuilt], key=size_of)

    def _merged(self, chain: list[Branch]) -> list[Branch]:
        """Joins each branch to the last one with its output, where the branches between them do not mind."""
        groups: list[list[Branch]] = []
        latest: dict[str, tuple[int, int]] = {}  # For each output: its last group, and the rows that it must not take.
        remaining = self.space.everything
        for branch in chain:
            table = self.space.table(branch.condition)
            if not table & remaining:
                continue
            place, forbidden = latest.get(branch.output, (-1, table))
            if not table & forbidden and (place == len(groups) - 1 or not self.preserve_order):
                groups[place].append(branch)
            else:
                latest[branch.output] = len(groups), remaining ^ remaining & self.wanted[branch.output]
                groups.append([branch])
            remaining ^= remaining & table
        return [replace(group[0], condition=join(False, (branch.condition for branch in group))) for group in groups]

    def _tightened(self, chain: list[Branch]) -> list[Branch]:
        """A branch need not mind the rows that an earlier one took, or that a later one gets right."""
        right_later = [self.wanted.get(self.default, 0)]
        for branch in reversed(chain[1:]):
            table, right = self.space.table(branch.condition), right_later[-1]
            right_later.append(right ^ table & (right ^ self.wanted[branch.output]))
        result = []
        remaining = self.space.everything
        for branch in chain:
            own = remaining & self.wanted[branch.output]
            if on := own ^ own & right_later.pop():
                written = branch.condition
                found = self.minimiser.shortest(on, remaining ^ own, max_literals=length_of(written), written=written)
                result.append(replace(branch, condition=found or written))
                remaining ^= remaining & self.space.table(result[-1].condition)
        return result

    def _rebuilt(self, edited: list[Branch]) -> Iterator[list[Branch]]:
        """Chains written afresh, with one branch for each output. The default's output may have one too."""
        outputs = [output for output in self.wanted if output is not None]
        needed = [output for output in outputs if output != self.default]
        is_quick = self.space.everything.bit_count() << len(outputs) <= _MAX_ROWS_TO_PERMUTE
        if is_quick and len(outputs) <= _MAX_OUTPUTS_TO_PERMUTE and not self.preserve_order:
            best = self._best_orders(outputs)
            yield from (best[key] for key in (frozenset(needed), frozenset(outputs)) if key in best)
        elif len(needed) < len(edited):
            written = [branch.output for branch in edited if branch.output != self.default]
            order = list(dict.fromkeys(written))
            if self.preserve_order and order != written:
                return
            chain, taken, room = [], 0, self.max_literals
            for output in order:
                if (branch := self._branch_for(output, taken, room)) is None:
                    return
                chain.append(branch)
                taken |= self.wanted[output]
                room -= length_of(branch.condition)
            yield chain

    def _best_orders(self, outputs: list[str]) -> dict[frozenset[str], list[Branch]]:
        """A branch's condition depends on which outputs came before it, but not on their order."""
        best: dict[frozenset[str], list[Branch]] = {frozenset(): []}
        for count in range(1, len(outputs) + 1):
            for chosen in combinations(outputs, count):
                chains = []
                for last in reversed(chosen):
                    earlier = frozenset(chosen) - {last}
                    taken = sum(self.wanted[output] for output in earlier)
                    if earlier in best and (branch := self._branch_for(last, taken, self.max_literals)):
                        chains.append([*best[earlier], branch])
                if chains:
                    best[frozenset(chosen)] = min(chains, key=size_of)
        return best

    def _branch_for(self, output: str, taken: int, max_literals: int) -> Branch | None:
        on = self.wanted[output]
        condition = self.minimiser.shortest(on, self.space.everything ^ taken ^ on, max_literals=max_literals)
        return None if condition is None else Branch(condition, output)
