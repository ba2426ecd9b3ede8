import json

import pytest

from quad.core.errors import NotFound


def memory(name, peer="", contracts=(), prose=""):
    peers = [{"name": peer, "contracts": [dict([contract.split(": ", 1)]) for contract in contracts]}] if peer else []
    return {".ai/workspace.yaml": json.dumps({"name": name, "peers": peers}), ".ai/contracts.md": prose}


@pytest.fixture
def sync(project):
    """What `sync` finds from the shop's side, after checking that billing's side finds as much."""

    def sync(ours, theirs, *, our_prose="", their_prose=""):
        shop = project("shop", memory("shop", "billing", ours, our_prose))
        billing = project("billing", memory("billing", "shop", theirs, their_prose))
        outcome = shop.run("sync")
        assert outcome.code == bool(outcome.findings)
        assert len(billing.run("sync").findings) == len(outcome.findings)
        return outcome.findings

    return sync


@pytest.mark.parametrize(
    ("taken", "offered", "agrees"),
    [
        ("invoices v2", "Invoices@2.0", True),
        ("invoices-api (v2)", "invoices_api version 2.3", True),
        ("invoices ^2.x", "invoices 2.1.0", True),
        ("invoices", "invoices v3", True),
        ("GET /api/v1/invoices/{id}", "GET /api/v1/invoices/:key", True),
        ("s3 uploads v1", "S3 uploads v1", True),
        ("invoices v1", "invoices v2", False),
        ("invoices v1", "invoices v10", False),
        ("invoices@1.1", "invoices@1.10", False),
        ("invoices 1.4", "invoices 2.0", False),
        ("invoice.paid.v1", "invoice.paid.v2", False),
        ("GET /api/v1/invoices", "GET /api/v2/invoices", False),
    ],
)
def test_versions(sync, taken, offered, agrees):
    findings = sync([f"consumes: {taken}"], [f"publishes: {offered}"])
    expected = f"mismatch: shop consumes “{taken}”, but billing publishes “{offered}”."
    assert [expected in finding for finding in findings] == ([] if agrees else [True])


def test_a_peer_may_publish_several_versions(sync):
    assert sync(["consumes: invoices v1"], ["publishes: invoices v1", "publishes: invoices v2"]) == []


def test_stale_contracts_in_both_directions(sync):
    first, second = sync(["consumes: invoices v1", "publishes: orders v1"], [])
    assert "stale: shop consumes “invoices v1”, which billing does not publish" in first
    assert "stale: shop publishes “orders v1” for billing, which does not consume it" in second


@pytest.mark.parametrize(
    "prose",
    [
        "## Exposes\n\n- invoices v2: what we bill\n",
        "## What we publish\n\n### Events\n\n* `invoices` (v2), sent nightly\n",
        "## Exposes\n\n| Name | Version |\n|---|---|\n| **invoices** | 2 |\n",
        "# Exposes\n\n## invoices v2\n\nText.\n",
    ],
)
def test_the_peers_contracts_md_counts(sync, prose):
    [finding] = sync(["consumes: invoices v1"], [], their_prose=prose)
    assert "billing publishes “invoices v2”. See billing's .ai/contracts.md, line " in finding


def test_a_contracts_md_that_has_moved_on_from_workspace_yaml(sync):
    [finding] = sync(["consumes: invoices v1"], ["publishes: invoices v1"], their_prose="## Exposes\n- invoices v2\n")
    assert "mismatch" in finding


def test_our_contracts_md_is_compared_too_and_other_suppliers_are_let_be(sync):
    ours = "## Consumes\n\n- invoices v1\n- refunds v1, from billing\n- Stripe API v3\n"
    stale, mismatch = sync([], [], our_prose=ours, their_prose="## Exposes\n\n- invoices v2\n")
    assert stale.startswith(".ai/contracts.md, line 4: stale")
    assert mismatch.startswith(".ai/contracts.md, line 3: mismatch")


def test_a_deprecated_contract_is_stale(sync):
    [finding] = sync(
        ["consumes: invoices v1"], [], their_prose="## Exposes\n- invoices v1 (deprecated)\n- invoices v2\n"
    )
    assert "on its way out" in finding


def test_a_peer_is_found_through_local_md_before_the_siblings(project):
    shop = project("shop", memory("shop", "billing", ["consumes: invoices v1"]))
    assert "The peer billing was not found" in shop.run("sync").findings[0]
    project("another-name", memory("billing", "shop", ["publishes: invoices v2"]))
    assert "mismatch" in shop.run("sync").findings[0]
    project("far/away", memory("billing", "shop", ["publishes: invoices v1"]))
    shop.write({"local.md": "peers:\n  billing: ..\\far\\away\n"})
    assert shop.run("sync").code == 0
    shop.write({"local.md": "peers:\n  billing: ../typo\n"})
    with pytest.raises(NotFound, match=r"puts the peer billing at \.\./typo"):
        shop.run("sync")


def test_a_consumer_that_we_do_not_list_is_heard(project):
    project("shop", memory("shop", "billing", ["consumes: invoices v1"]))
    [finding] = project("billing", memory("billing", prose="## Exposes\n- invoices v2\n")).run("sync").findings
    assert finding.startswith(".ai/contracts.md, line 2: mismatch: shop consumes")


def test_a_peers_broken_file_is_named_and_a_strangers_is_not(project):
    project("stranger", {".ai/workspace.yaml": "["})
    project("billing", {".ai/workspace.yaml": "name: billing\npeers: 3\n"})
    [finding] = project("shop", memory("shop", "billing")).run("sync").findings
    assert "In the peer billing, .ai/workspace.yaml, line 2" in finding


def test_a_fresh_scaffold_has_nothing_to_sync(scaffolded):
    assert scaffolded.run("sync").code == 0
