"""workspace.yaml: a repository's name, its peers, and the contracts with each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from quality.ai_folder.contracts import Contract, Side
from quality.ai_folder.layout import WORKSPACE
from quality.ai_folder.markdown import text_of
from quality.ai_folder.yaml_files import Value

_A_CONTRACT = "Write each contract as `- consumes: NAME` or `- publishes: NAME`, under its peer's `contracts`."
_A_PEER = "Write `peers` as a list, with `- name: NAME` and then `contracts` for each."
_THE_FILE = "The file must have `name` and `peers`, and each peer its `contracts`."


@dataclass(frozen=True)
class Peer:
    name: str
    line: int
    contracts: tuple[Contract, ...]


@dataclass(frozen=True)
class Workspace:
    name: str
    peers: tuple[Peer, ...] = ()


def _versioned(name: Value, version: Value, side: Side) -> Contract:
    text, number = name.text(f"What it {side}", is_required=True), version.text("`version`").lstrip("vV")
    return Contract(side, f"{text} v{number}" if number else text, WORKSPACE, name.line)


def _contracts(item: Value) -> Iterator[Contract]:
    fields = item.fields(*Side, "version", expected=_A_CONTRACT, misplaced=("contracts", "peers"))
    if all(fields[side].node is None for side in Side):
        raise item.mistake(_A_CONTRACT)
    for side in Side:
        given = fields[side]
        for value in given.items(_A_CONTRACT) if given.is_list else [given] if given.node else []:
            if value.is_mapping:
                spelled_out = value.fields("name", "version", expected=_A_CONTRACT)
                if spelled_out["name"].node:
                    yield _versioned(spelled_out["name"], spelled_out["version"], side)
                    continue
            yield _versioned(value, fields["version"], side)


def _peer(item: Value) -> Peer:
    fields = item.fields("name", "contracts", expected=_A_CONTRACT if item.is_mapping else _A_PEER, misplaced=(*Side,))
    name, listed = fields["name"].text("The peer's `name`", is_required=True), fields["contracts"]
    items = [listed] if listed.is_mapping else listed.items(_A_CONTRACT)
    return Peer(name, item.line, tuple(contract for each in items for contract in _contracts(each)))


def read_workspace(files: Mapping[str, bytes]) -> Workspace:
    """Raises BrokenFile."""
    top = Value.parse(WORKSPACE, text_of(files, WORKSPACE))
    fields = top.fields("name", "peers", expected=_THE_FILE, misplaced=("contracts", *Side))
    name, peers = fields["name"].text("The repository's `name`", is_required=True), dict[str, Peer]()
    for item in fields["peers"].items(_A_PEER):
        peer = _peer(item)
        if peers.setdefault(peer.name.casefold(), peer) is not peer:
            raise item.mistake(f"The peer {peer.name} is listed twice. Put its contracts together.")
    return Workspace(name, tuple(peers.values()))
