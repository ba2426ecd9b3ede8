"""Compares a repository's contracts with those of its peers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from quality.ai_folder.contracts import Contract, Side, described_contracts, words_of
from quality.ai_folder.findings import BrokenFile, Finding, Kind
from quality.ai_folder.layout import CONTRACTS, WORKSPACE
from quality.ai_folder.peers import Peer, Workspace, read_workspace


@dataclass(frozen=True)
class NamedRepository:
    """A repository, by the name under which it was found."""

    found_as: str
    files: Mapping[str, bytes]

    @cached_property
    def workspace(self) -> Workspace | BrokenFile:
        try:
            return read_workspace(self.files) if WORKSPACE in self.files else Workspace(self.found_as)
        except BrokenFile as broken:
            return broken

    @property
    def name(self) -> str:
        return self.workspace.name if isinstance(self.workspace, Workspace) else self.found_as

    @property
    def peers(self) -> tuple[Peer, ...]:
        return self.workspace.peers if isinstance(self.workspace, Workspace) else ()

    @cached_property
    def described(self) -> list[Contract]:
        return list(described_contracts(self.files))

    def is_called(self, name: str) -> bool:
        return name.casefold() in (self.name.casefold(), self.found_as.casefold())

    def agreed_with(self, other: "NamedRepository") -> list[Contract]:
        """From workspace.yaml."""
        return [contract for peer in self.peers if other.is_called(peer.name) for contract in peer.contracts]

    def described_for(self, other: "NamedRepository") -> list[Contract]:
        """What contracts.md says that it takes from the other, by name: "from billing", or under such a heading."""

        def names_it(contract: Contract) -> bool:
            elsewhere = f" {words_of(contract.context)} ".replace(f" {contract.name} ", " ", 1)
            return f" {words_of(other.name)} " in elsewhere and not other.is_called(contract.text)

        return [contract for contract in self.described if contract.side is Side.CONSUMES and names_it(contract)]


@dataclass
class Comparison:
    compared: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def _counterparts(contract: Contract, candidates: Iterable[Contract], side: Side) -> list[Contract]:
    return [other for other in candidates if other.side is side and other.name == contract.name]


def _texts(contracts: Sequence[Contract]) -> str:
    return " and ".join(dict.fromkeys(f"“{contract.text}”" for contract in contracts))


class _Pair:
    def __init__(self, own: NamedRepository, peer: NamedRepository, line: int) -> None:
        self.own, self.peer, self.line = own, peer, line

    def findings(self) -> Iterator[Finding]:
        for consumer, publisher in ((self.own, self.peer), (self.peer, self.own)):
            yield from self._unmet(consumer, publisher)
            yield from self._unused(consumer, publisher)

    def _finding(self, kind: Kind, message: str, *mentions: tuple[NamedRepository, Contract]) -> Finding:
        """It points into this repository's own files, and its message says where the peer's side is."""
        ours = next((contract for party, contract in mentions if party is self.own), None)
        if theirs := next((contract for party, contract in mentions if party is self.peer), None):
            message += f" See {self.peer.name}'s {theirs.path}, line {theirs.line}."
        return Finding(kind, ours.path, message, ours.line) if ours else Finding(kind, WORKSPACE, message, self.line)

    def _unmet(self, consumer: NamedRepository, publisher: NamedRepository) -> Iterator[Finding]:
        agreed = [contract for contract in consumer.agreed_with(publisher) if contract.side is Side.CONSUMES]
        required = [*agreed, *consumer.described_for(publisher)]
        described = [each for each in consumer.described if each.side is Side.CONSUMES and not each.is_retired]
        reported = set()
        for wanted in dict.fromkeys([*required, *described]):
            if (wanted.name, *wanted.versions) in reported:
                continue
            reported.add((wanted.name, *wanted.versions))
            in_yaml = _counterparts(wanted, publisher.agreed_with(consumer), Side.PUBLISHES)
            in_prose = _counterparts(wanted, publisher.described, Side.PUBLISHES)
            takes, mention = f"{consumer.name} consumes “{wanted.text}”", (consumer, wanted)
            fitting = [offer for offer in in_yaml + in_prose if offer.agrees_with(wanted)]
            if differing := next((each for each in (in_yaml, in_prose) if each and not set(each) & set(fitting)), None):
                message = f"{takes}, but {publisher.name} publishes {_texts(differing)}."
                yield self._finding(Kind.MISMATCH, message, mention, (publisher, differing[0]))
            elif retired := [offer for offer in fitting if offer.is_retired]:
                message = f"{takes}, which {publisher.name} has marked as on its way out."
                yield self._finding(Kind.STALE, message, mention, (publisher, retired[0]))
            elif not fitting and wanted in required and not wanted.is_retired:
                yield self._finding(Kind.STALE, f"{takes}, which {publisher.name} does not publish.", mention)

    def _unused(self, consumer: NamedRepository, publisher: NamedRepository) -> Iterator[Finding]:
        for offer in publisher.agreed_with(consumer):
            taken = _counterparts(offer, [*consumer.agreed_with(publisher), *consumer.described], Side.CONSUMES)
            if offer.side is Side.PUBLISHES and not taken:
                message = f"{publisher.name} publishes “{offer.text}” for {consumer.name}, which does not consume it."
                yield self._finding(Kind.STALE, message, (publisher, offer))


def _find(name: str, others: Sequence[NamedRepository]) -> NamedRepository | None:
    by_place = (other for other in others if other.found_as.casefold() == name.casefold())
    return next(by_place, None) or next((other for other in others if other.is_called(name)), None)


def compare_contracts(own: NamedRepository, others: Sequence[NamedRepository], *, how_to_add: str) -> Comparison:
    """With each peer that it lists, and with each of the others that lists it. `how_to_add` is for a peer not found."""
    if WORKSPACE not in own.files:
        return Comparison(findings=[Finding(Kind.MISSING, WORKSPACE, "Scaffold the folder first.")])
    if isinstance(own.workspace, BrokenFile):
        return Comparison(findings=[own.workspace.finding])
    result = Comparison()
    lines = {peer.name: peer.line for peer in own.peers}
    for other in others:
        is_known = own.is_called(other.name) or any(map(other.is_called, lines))
        if not is_known and other.agreed_with(own):
            lines[other.found_as] = 0
    for name, line in lines.items():
        peer = _find(name, others)
        if peer is None:
            found = [Finding(Kind.MISSING, WORKSPACE, f"The peer {name} was not found. {how_to_add}", line)]
        elif isinstance(peer.workspace, BrokenFile):
            found = [Finding(Kind.INVALID, WORKSPACE, f"In the peer {name}, {peer.workspace}", line)]
        elif WORKSPACE not in peer.files and CONTRACTS not in peer.files:
            found = [Finding(Kind.MISSING, WORKSPACE, f"The peer {name} has no .ai/ folder yet. Scaffold it.", line)]
        else:
            found = list(_Pair(own, peer, line).findings())
            result.compared.append(name)
        result.findings += found
    return result
