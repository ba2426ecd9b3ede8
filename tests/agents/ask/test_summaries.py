import re

import pytest

from agents.ask.summaries import abridged
from agents.context.summaries import summaries_for
from gitops.repositories.services import sync_repository
from indexing.codemap.services import map_for
from tests.support.jobs import run_jobs

MAP = "/o/acme/code/shop/map"


@pytest.fixture
def model(model):
    def summary(call):
        file = re.search(r"## (shop/\S+\.py)", call.prompt)
        return {"summary": f"About <b>{file[1] if file else 'everything'}</b>."}

    model.reply("summarize", summary)
    return model


@pytest.fixture
def client(client_as, teammate):
    return client_as(teammate)


def quoted(client):
    return re.findall(r'name="quoted" value="(\w+)"', client.get(MAP).text)


def write(client, digests=None):
    assert client.post(f"{MAP}/summaries/write", {"quoted": digests or quoted(client)}).status_code == 302
    run_jobs()


def test_summaries_are_quoted_for_and_written_only_when_asked(client, repository, model):
    run_jobs()
    assert re.search(r"Writing 3 would cost about <strong>\$0\.00\d+</strong> with coder", client.get(MAP).text)
    assert (model.calls, summaries_for(repository)) == ([], {})

    write(client)
    assert set(summaries_for(repository)) == {"", "shop/shipping.py", "shop/tax.py"}
    assert "shop/tax.py: About <b>shop/tax.py</b>." in map_for(repository).as_text(summaries=summaries_for(repository))
    assert "About &lt;b&gt;everything" in client.get(MAP).text
    assert set(repository.organization.operations.values_list("tier", flat=True)) == {"simple"}
    assert quoted(client) == []


def test_a_push_costs_only_its_files_and_only_once_quoted_for(client, repository, remote, model):
    before = quoted(client)
    remote.commit({"shop/tax.py": "def with_vat(price):\n    return price\n"})
    sync_repository(repository)
    write(client, before)
    assert set(summaries_for(repository)) == {"", "shop/shipping.py"}
    write(client)
    assert len(model.calls) == len(summaries_for(repository)) == 3

    remote.commit({"shop/tax.py": "def with_duty(price):\n    return price\n"})
    sync_repository(repository)
    run_jobs()
    assert set(summaries_for(repository)) == {"", "shop/shipping.py"}
    assert len(model.calls) == 3


@pytest.mark.parametrize("rule", ["never_send", "local_only"])
def test_a_new_rule_withdraws_what_was_learnt_from_its_files(client, repository, model, rule):
    write(client)
    setattr(repository, rule, "tax.py\nREADME.md")
    repository.save()
    assert set(summaries_for(repository)) == {"shop/shipping.py"}

    model.calls.clear()
    write(client)
    [call] = model.calls
    assert not re.search("tax|README|# Shop", call.prompt)


def test_an_unusable_reply_skips_one_summary(client, repository, model):
    model.reply("summarize", "I would rather not.", {"summary": "Fine."})
    write(client)
    assert summaries_for(repository) == {"shop/shipping.py": "Fine.", "shop/tax.py": "Fine."}
    assert "The reply for the architecture could not be used" in client.get(MAP).text
    assert len(quoted(client)) == 1


def test_viewers_read_developers_write_and_maintainers_remove(client, client_as, viewer, maintainer, repository, model):
    assert quoted(client_as(viewer)) == []
    assert client_as(viewer).post(f"{MAP}/summaries/write", {"quoted": quoted(client)}).status_code == 403
    write(client)
    assert client.post(f"{MAP}/summaries/remove").status_code == 403
    assert "About &lt;b&gt;everything" in client_as(viewer).get(MAP).text
    client_as(maintainer).post(f"{MAP}/summaries/remove")
    assert summaries_for(repository) == {}


def test_a_long_file_is_shown_as_its_opening_and_its_names():
    imports = "".join(f"import module_{number}\n" for number in range(300))
    source = f'"""Prices a cart."""\n{imports}def total():\n' + "    step()\n" * 500
    shown = abridged("cart.py", f"{source}def refund():\n    pass\n".encode())
    assert shown.startswith('"""Prices a cart."""\ndef total():')
    assert shown.endswith("It also defines: refund")
