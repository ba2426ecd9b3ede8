"""LFS against a real Gitea."""

import shutil

import httpx
import pytest

from gitops.changes.approvals import Destination, commit_and_push
from gitops.changes.services import Base, Description, propose, store_change
from gitops.mirrors.mirror import Mirror
from gitops.repositories.services import sync_repository
from tests.support.lfs import LFS_ATTRIBUTES, pointer_to

pytestmark = pytest.mark.slow

RATES = b"country,rate\nde,19\n"


def test_a_private_repositorys_files_are_uploaded_and_downloaded(gitea, connect_hosted, teammate, checked_out):
    gitea.api("PATCH", private=True)
    gitea.commit({".gitattributes": LFS_ATTRIBUTES, "lost.csv": pointer_to(b"never uploaded")})
    repository = connect_hosted(gitea)
    base = Base.head_of(repository)
    change = store_change(propose(base, base.tree().with_files({"rates.csv": RATES}), Description("Rates")), by=None)

    commit_and_push(change=change, actor=teammate, destination=Destination("rates"), message="Add rates\n")

    served = httpx.get(
        f"{gitea.server.url}/api/v1{gitea.path}/media/rates.csv?ref=rates",
        headers={"Authorization": f"token {gitea.token}"},
        trust_env=False,
    )
    assert served.content == RATES
    assert gitea.git("show", "rates:rates.csv").encode() == pointer_to(RATES).strip()

    shutil.rmtree(Mirror(repository).folder)
    sync_repository(repository)
    folder, omitted = checked_out(repository, tree=Mirror(repository).tree(change.tree))
    assert (folder / "rates.csv").read_bytes() == RATES
    assert omitted == {"lost.csv": "its content is not in the remote's LFS storage"}
    assert gitea.token not in (folder / ".git/config").read_text()
