"""Answers a request to simplify a chain."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from quality.simplifier.chains import Branch, minimise, outcomes, reduction_percent, size_of
from quality.simplifier.errors import Refused, TooManyVariables
from quality.simplifier.expressions import SYMBOLS, Literal, literals_of
from quality.simplifier.findings import dead_branches, describe_saving, gaps, overlaps
from quality.simplifier.generation import generate
from quality.simplifier.markers import has_marker
from quality.simplifier.messages import (
    BranchOverlap,
    DeadCode,
    LogicAnalysis,
    LogicMetrics,
    LogicSuggestion,
    Simplification,
    SimplificationAnswer,
    SimplifiedBranch,
    read_request,
)
from quality.simplifier.parsing import KEYWORDS, NAME, ConditionParser
from quality.simplifier.tables import BOOLEAN, Domain, Integers, Space

MAX_CHARACTERS = 1_000_000
MAX_LISTED = 100
_MAX_COLUMNS_WITH_RANGES = 12


def simplify(data: object) -> dict[str, object]:
    """From a request's JSON to the answer's. Raises Refused."""
    request = read_request(data)
    if request.context.already_analyzed or has_marker(request.context.original_code):
        return _skipped(request).model_dump()
    return _Problem(request).answer().model_dump(exclude_none=True)


def _skipped(request: Simplification) -> SimplificationAnswer:
    count = len(request.branches)
    message = "This code was already analyzed, so the analysis was skipped."
    return SimplificationAnswer(
        simplified_branches=[SimplifiedBranch(condition=it.condition, output=it.output) for it in request.branches],
        analysis=LogicAnalysis(),
        suggestions=[LogicSuggestion(kind="already_analyzed", message=message)],
        metrics=LogicMetrics(original_branches=count, simplified_branches=count, complexity_reduction=0),
    )


def _domains(request: Simplification) -> dict[str, Domain]:
    for name in request.variables:
        if name in KEYWORDS or not NAME.fullmatch(name):
            raise Refused(
                f"variables: {name[:80]!r} cannot be a name. Use letters, digits, _ and dots, as in user.age."
            )
    variables = request.variables.items()
    return {name: BOOLEAN if it.type == "boolean" else Integers(it.min, it.max) for name, it in variables}


def _space(chain: Sequence[Branch], domains: Mapping[str, Domain]) -> Space:
    literals = [literal for branch in chain for literal in literals_of(branch.condition)]
    space = Space(literals, domains)
    # With columns for both sides of each `==`, a run such as `n == 1 || n == 2 || n == 3` can become a range.
    equalities = [literal for literal in space.literals if literal.operator in ("==", "!=")]
    sides = [Literal(it.variable, operator, it.constant) for it in equalities for operator in (">=", "<=")]
    if not sides:
        return space
    try:
        finer = Space([*space.literals, *sides], domains)
    except TooManyVariables:
        return space
    return finer if len(finer.columns) <= _MAX_COLUMNS_WITH_RANGES else space


class _Problem:
    def __init__(self, request: Simplification) -> None:
        if sum(len(branch.condition) for branch in request.branches) > MAX_CHARACTERS:
            raise Refused(f"The conditions have more than {MAX_CHARACTERS:,} characters in all. Split the chain.")
        self.request = request
        self.domains = _domains(request)
        self.parser = ConditionParser(self.domains)
        self.default = request.default if request.default.strip() else None
        self.chain = list(self._branches())
        self.space = _space(self.chain, self.domains)
        self.wanted = outcomes(self.space, self.chain, self.default)
        self.tables = [self.space.table(branch.condition) for branch in self.chain]
        self.dead = list(dead_branches(self.space, self.tables))

    def _branches(self) -> Iterator[Branch]:
        for index, branch in enumerate(self.request.branches):
            try:
                condition = self.parser.parse(branch.condition)
            except Refused as refusal:
                raise Refused(f"branches.{index}.condition: {refusal}") from None
            yield Branch(condition, branch.output, index, branch.metadata.has_side_effects)

    def answer(self) -> SimplificationAnswer:
        shorter = minimise(self.space, self.chain, self.default, preserve_order=self.request.context.preserve_order)
        written = [SimplifiedBranch(condition=self._text(branch), output=branch.output) for branch in shorter]
        self._prove(written)
        analysis = self._analysis()
        before, after = size_of(self.chain), size_of(shorter)
        suggestions = [self._simplification(shorter, describe_saving(before, after))] if after < before else []
        suggestions += self._warnings(analysis, shorter)
        return SimplificationAnswer(
            simplified_branches=written,
            analysis=analysis,
            suggestions=suggestions or [LogicSuggestion(kind="no_change", message="No shorter form was found.")],
            metrics=LogicMetrics(
                original_branches=before[0],
                simplified_branches=after[0],
                complexity_reduction=reduction_percent(before, after),
            ),
        )

    def _is_as_written(self, branch: Branch) -> bool:
        return branch.position >= 0 and branch == self.chain[branch.position]

    def _text(self, branch: Branch) -> str:
        if self._is_as_written(branch):
            return self.request.branches[branch.position].condition
        return SYMBOLS.write(branch.condition)

    def _prove(self, written: Sequence[SimplifiedBranch]) -> None:
        """Reads the answer back from its text, and compares it with the request on every row."""
        known = {asked.condition: read.condition for asked, read in zip(self.request.branches, self.chain, strict=True)}
        chain = [Branch(known.get(it.condition) or self.parser.parse(it.condition), it.output) for it in written]
        if outcomes(self.space, chain, self.default) != self.wanted:
            raise RuntimeError("The simplified chain differs from the original. This is a fault in the simplifier.")

    def _analysis(self) -> LogicAnalysis:
        space = self.space
        uncovered = self.wanted.get(None, 0)
        found_gaps = list(islice(gaps(space, uncovered), MAX_LISTED + 1))
        pairs = list(islice(overlaps(self.tables), MAX_LISTED + 1))
        percent = 100.0
        if uncovered:
            share = space.count_inputs(uncovered) / space.count_inputs(space.everything)
            percent = min(round(100 - 100 * share, 2), 99.99)
        return LogicAnalysis(
            dead_code=[
                DeadCode(branch_index=it.index, reason=it.reason, line=self._line(it.index)) for it in self.dead
            ],
            coverage_gaps=[SYMBOLS.write(gap) for gap in found_gaps[:MAX_LISTED]],
            coverage_percent=percent,
            overlaps=[BranchOverlap(branches=pair, example=self._example(rows)) for *pair, rows in pairs[:MAX_LISTED]],
            is_truncated=max(len(found_gaps), len(pairs)) > MAX_LISTED,
        )

    def _line(self, index: int) -> int | None:
        return self.request.branches[index].metadata.line

    def _example(self, rows: int) -> dict[str, bool | int]:
        values = self.space.example(rows).items()
        return {name: bool(value) if self.domains[name] is BOOLEAN else int(value) for name, value in values}

    def _simplification(self, shorter: list[Branch], message: str) -> LogicSuggestion:
        context = self.request.context
        code = generate(shorter, self.default, language=context.language, original_code=context.original_code)
        return LogicSuggestion(kind="simplification", message=message, code=code)

    def _warnings(self, analysis: LogicAnalysis, shorter: list[Branch]) -> Iterator[LogicSuggestion]:
        staying = {branch.position for branch in shorter}
        for dead in self.dead:
            where = "" if self._line(dead.index) is None else f" (line {self._line(dead.index)})"
            note = " It stays, because side effects are involved." * (dead.index in staying)
            message = f"Branch {dead.index}{where} never runs: {dead.explanation}.{note}"
            yield LogicSuggestion(kind="dead_code", message=message)
        if analysis.coverage_gaps:
            yield LogicSuggestion(
                kind="coverage",
                message=f"The branches cover {analysis.coverage_percent:g}% of the inputs, and there is no default. "
                f"One case that matches nothing: {analysis.coverage_gaps[0]}.",
            )
