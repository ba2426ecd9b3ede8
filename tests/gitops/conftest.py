import itertools

import pytest

from gitops.mirrors.checkouts import check_out
from gitops.mirrors.mirror import Mirror
from tests.support.remotes import git


@pytest.fixture
def checked_out(tmp_path):
    """Gives the folder, which has been moved since, and the omissions' reasons by path."""
    numbers = itertools.count()

    def checked_out(repository, files=None, *, tree=None, withheld=None):
        folder = tmp_path / f"checkout-{next(numbers)}"
        folder.mkdir()
        if tree is None:
            tree = Mirror(repository).tree(repository.head_commit).with_files(files or {})
        withheld = withheld or repository.path_rules.never_send
        checkout = check_out(repository, repository.head_commit, tree, folder, withheld=withheld)
        moved = folder.rename(f"{folder}-moved")
        stores = {line for file in moved.rglob("alternates") for line in file.read_text().splitlines()}
        assert stores == set(map(str, checkout.readable))
        assert git(moved, "status", "--porcelain") == b""
        return moved, {omission.path: omission.reason for omission in checkout.omissions}

    return checked_out
