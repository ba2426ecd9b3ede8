from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType

from indexing.codemap.facts import Fact, Section
from indexing.codemap.text import write_text

Exclude = Callable[[str], bool]
NO_SUMMARIES: Mapping[str, str] = MappingProxyType({})
MAX_SUMMARY_LENGTH = 400


def _nothing(path: str) -> bool:
    return False


@dataclass(frozen=True)
class _Summary(Fact):
    def __post_init__(self) -> None:
        """Two sentences need more room than a name does."""
        object.__setattr__(self, "name", " ".join(self.name.split())[:MAX_SUMMARY_LENGTH])


@dataclass(frozen=True)
class CodeMap:
    facts: tuple[Fact, ...] = ()

    def section(self, section: Section) -> list[Fact]:
        return [fact for fact in self.facts if fact.section is section]

    @property
    def key_files(self) -> list[str]:
        return [fact.path for fact in self.section(Section.KEY_FILES)]

    def without(self, exclude: Exclude) -> "CodeMap":
        """Drop whatever was learnt from the paths that `exclude` accepts."""
        hidden = set(filter(exclude, {path for fact in self.facts for path in (fact.path, *fact.sources)}))
        kept = [fact for fact in self.facts if hidden.isdisjoint((fact.path, *fact.sources))]
        folders = {fact.name for fact in kept if fact.section is Section.ARCHITECTURE}
        return CodeMap(
            tuple(
                replace(fact, uses=tuple(filter(folders.__contains__, fact.uses))) if fact.uses else fact
                for fact in kept
            )
        )

    def as_text(
        self, budget_tokens: int = 5000, *, exclude: Exclude = _nothing, summaries: Mapping[str, str] = NO_SUMMARIES
    ) -> str:
        """`summaries` maps a key file's path, or "" for the architecture, to a sentence or two."""
        return write_text(list(self.without(exclude)._summarized(summaries)), budget_tokens)

    def toolchain_text(self, budget_tokens: int = 600, *, exclude: Exclude = _nothing) -> str:
        return write_text(self.without(exclude).section(Section.TOOLCHAIN), budget_tokens)

    def _summarized(self, summaries: Mapping[str, str]) -> Iterator[Fact]:
        if overview := summaries.get(""):
            yield _Summary(Section.ARCHITECTURE, overview, "", rank=-1)
        for fact in self.facts:
            if fact.section is Section.KEY_FILES and (summary := summaries.get(fact.path)):
                yield _Summary(fact.section, f"{fact.name}: {summary}", fact.path, details=fact.details, rank=fact.rank)
            else:
                yield fact
