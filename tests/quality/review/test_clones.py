"""The way from a ticket to a merge, on repositories with attributes, LFS files or a shallow history."""

from gitops.models import Change
from tests.support.lfs import LFS_ATTRIBUTES, pointer_to, put_in_storage
from tests.support.replies import APPROVE, IMPLEMENT, THE_FIX, create, diff, modify

BRANCH = "feature/SHOP-1-fifty-ships-free"
RATES = b"de,19\n"


def test_a_models_files_are_committed_as_git_add_would(api, propose, remote, client_as, teammate):
    remote.commit({".gitattributes": "*.bat text eol=crlf\n*.json filter=lfs -text\n"})
    change = propose(diff(create("run.bat", "@echo off\r\n"), create("rates.json", '{"germany": 19}\n')))

    page = client_as(teammate).get(change.get_absolute_url()).text
    api.post(APPROVE, message_id=change.pk)

    assert "germany" in page
    assert "oid sha256" not in page
    assert remote.read("run.bat", BRANCH) == b"@echo off\n"
    assert remote.read("rates.json", BRANCH) == pointer_to(b'{"germany": 19}\n')


def test_a_model_that_edits_a_pointer_is_told_why_not(api, ticket, remote, model):
    remote.commit({".gitattributes": LFS_ATTRIBUTES, "rates.csv": pointer_to(RATES)})
    put_in_storage(remote, RATES)
    model.reply("implement", diff(modify("rates.csv", ("size 6", "size 6\nfr,20"))), THE_FIX)
    change = Change.objects.get(pk=api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"])
    assert [file.path for file in change.files.all()] == ["shop/shipping.py"]
    assert any("is stored with Git LFS" in call.prompt for call in model.calls)
