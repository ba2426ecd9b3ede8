import pytest

from quality.ai_folder.findings import BrokenFile
from quality.ai_folder.local import Local, read_local
from quality.ai_folder.peers import read_workspace

PEER = "name: shop\npeers:\n  - name: billing\n"
WORKSPACE = PEER + "    contracts:\n      - consumes: invoices v1.10\n      - publishes: café orders v2\n"
LOCAL = "developer: Zoë\nide: cursor\nhub_path: ~/hub\npeers:\n  billing: C:\\code\\billing\n"


def contracts_in(content):
    workspace = read_workspace({".ai/workspace.yaml": content.encode() if isinstance(content, str) else content})
    return [(peer.name, each.side, each.text) for peer in workspace.peers for each in peer.contracts]


@pytest.mark.parametrize(
    "content",
    [
        WORKSPACE,
        WORKSPACE.encode("utf-8-sig"),
        WORKSPACE.encode("utf-16"),
        WORKSPACE.replace(": ", ":\xa0"),
        WORKSPACE.replace("\n", "\r\n").encode("cp1252"),
        f"---\n# Ours\n{WORKSPACE}owner: team-a\n---\n",
        PEER + "    contracts:\n      consumes: [invoices v1.10]\n      publishes: café orders v2\n",
        PEER
        + "    contracts:\n    - {consumes: invoices, version: 1.10}\n    - publishes: {name: café orders, version: 2}",
    ],
)
def test_an_ordinary_workspace_reads_right(content):
    assert contracts_in(content) == [
        ("billing", "consumes", "invoices v1.10"),
        ("billing", "publishes", "café orders v2"),
    ]


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("peers: []\n", 1, "`name` is missing"),
        ("```yaml\nname: shop\n```\n", 1, "Remove the Markdown backticks"),
        ("- shop\n", 1, "must have `name` and `peers`"),
        ("name: shop\npeer: []\n", 2, "Did you mean `peers`?"),
        ("name: shop\npeers:\n  - billing\n", 3, "`- name: NAME`"),
        ("name: shop\npeers:\n\t- name: billing\n", 3, "Indent with spaces"),
        ('name: "shop\npeers: []\n\n', 1, "not valid YAML"),
        ("name: shop\npeers: [\n  a,\n  b\n", 2, "not valid YAML"),
        ("name: shop\n\x07\n", 2, "control character"),
        ("name: shop\n---\nname: other\n", 3, "second YAML document"),
        (PEER + "    name: tax\n", 4, "given twice"),
        (PEER + "  - name: Billing\n", 4, "listed twice"),
        (PEER + "contracts:\n  - consumes: a\n", 4, "does not belong at this level"),
        (PEER + "    contracts:\n      - invoices v1\n", 5, "`- consumes: NAME`"),
        (PEER + "    contracts:\n      - takes: invoices\n", 5, "`- consumes: NAME`"),
        (PEER + "    contracts:\n      - consume: invoices\n", 5, "Did you mean `consumes`?"),
        (PEER + "    contracts:\n      - consumes:\n", 5, "What it consumes is missing"),
        (PEER + "    contracts:\n      - consumes: event: paid\n", 5, "put quotes around"),
        ("name: " + "[" * 2000, 1, "nested too deeply"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_broken_workspace_is_named_with_its_line(content, line, words):
    with pytest.raises(BrokenFile) as broken:
        contracts_in(content)
    assert broken.value.message.startswith(f".ai/workspace.yaml, line {line}: ")
    assert words in broken.value.message


@pytest.mark.parametrize(
    "text",
    [
        LOCAL,
        f"# My settings\n\n<!-- Not committed. -->\n{LOCAL}",
        f"---\n{LOCAL}---\n\nNotes: to myself: here.\n",
        f"# Mine\n\nSome prose.\n\n```yaml\n{LOCAL}```\n",
        f"```md\n{LOCAL}```",
        LOCAL.replace("  billing: ", "  - billing: "),
        LOCAL.replace("  billing: ", "  - name: billing\n    path: "),
    ],
)
def test_an_ordinary_local_file_reads_right(text):
    assert read_local({"local.md": text.encode()}) == Local("Zoë", "cursor", "~/hub", {"billing": "C:\\code\\billing"})


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Just some notes.\n", 1),
        ("ide: cursor\nhub-path: ..\n", 2),
        ("peers:\n  billing:\n", 2),
        ('ide: a\nhub_path: "C:\\Users"\n', 2),
        ("Prose.\n\n```yaml\nide: a\npeers: ../billing\n```\n", 5),
    ],
)
def test_a_broken_local_file_is_named_with_its_line(text, line):
    with pytest.raises(BrokenFile, match=rf"^local\.md, line {line}: "):
        read_local({"local.md": text.encode()})
