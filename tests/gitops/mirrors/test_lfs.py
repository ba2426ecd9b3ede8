import hashlib
import shutil

import pytest

from gitops.changes.approvals import Destination, commit_and_push
from gitops.changes.diffs import FileDiff
from gitops.changes.services import Base, Description, propose, rebased_tree, store_change, tree_of
from gitops.git.lfs import PointerRefused
from gitops.mirrors.mirror import Mirror
from gitops.models import Change
from gitops.repositories.services import sync_repository
from tests.support.lfs import LFS_ATTRIBUTES, pointer_to, put_in_storage
from tests.support.remotes import Remote

RATES = b"country,rate\nde,19\n"


@pytest.fixture
def remote(tmp_path):
    remote = Remote(tmp_path / "r", {".gitattributes": LFS_ATTRIBUTES, "rates.csv": pointer_to(RATES)})
    put_in_storage(remote, RATES)
    return remote


def store(repository, files):
    base = Base.head_of(repository)
    return store_change(propose(base, base.tree().with_files(files), Description("Change")), by=None)


def test_a_checkout_has_the_contents_and_names_those_that_it_lacks(remote, connect, checked_out, settings):
    settings.MAX_LFS_BYTES = 100
    contents = {"run.csv": b"x", "lost.csv": b"lost", "bad.csv": b"bad", "big.csv": b"x" * 101, "far/a.csv": b"far"}
    files = {path: pointer_to(content) for path, content in contents.items()}
    remote.commit(
        files | {".lfsconfig": "[lfs]\nfetchexclude = far\n", "a.txt": pointer_to(RATES)}, executable=["run.csv"]
    )
    put_in_storage(remote, b"x")
    put_in_storage(remote, b"bad").write_bytes(b"BAD")

    folder, omitted = checked_out(connect(remote))

    assert (folder / "rates.csv").read_bytes() == RATES
    assert (folder / "run.csv").stat().st_mode & 0o100
    assert (folder / "far/a.csv").read_bytes() == files["far/a.csv"]
    assert (folder / "a.txt").read_bytes() == pointer_to(RATES)
    assert list(omitted) == ["bad.csv", "big.csv", "lost.csv"]
    assert len(set(omitted.values())) == 3
    assert not any((folder / path).exists() for path in omitted)


def test_a_withheld_file_is_not_even_downloaded(repository, checked_out):
    folder, _ = checked_out(repository, withheld=lambda path: path == "rates.csv")
    assert not (folder / "rates.csv").exists()
    assert not (Mirror(repository).folder / "lfs").exists()


def test_another_machine_rebuilds_tests_and_pushes_an_lfs_file(repository, remote, checked_out, teammate):
    new = RATES + b"fr,20\n"
    change = Change.objects.get(pk=store(repository, {"rates.csv": new, "empty.csv": b""}).pk)
    shutil.rmtree(Mirror(repository).folder)

    assert (checked_out(repository, tree=tree_of(change))[0] / "rates.csv").read_bytes() == new
    assert tree_of(change)["rates.csv"] == new
    commit_and_push(change=change, actor=teammate, destination=Destination("rates"), message="Add France\n")

    assert (remote.read("rates.csv", "rates"), remote.read("empty.csv", "rates")) == (pointer_to(new), b"")
    assert next(remote.bare.rglob(hashlib.sha256(new).hexdigest())).read_bytes() == new
    assert FileDiff(change.files.get(path="rates.csv")).as_unified().endswith(" de,19\n+fr,20")


def test_a_pointer_moves_but_is_never_edited(repository):
    base, pointer = Base.head_of(repository).tree(), pointer_to(RATES)
    assert base.with_files({"rates.csv": None, "tax.csv": pointer}).entries["tax.csv"] == base.entries["rates.csv"]
    for files in (
        {"rates.csv": pointer + b"fr,20\n"},
        {"rates.csv": pointer.replace(b"size ", b"size 1")},
        {"rates.csv": pointer.partition(b"\n")[2]},
        {"rates.csv": None, "rates.txt": pointer},
    ):
        with pytest.raises(PointerRefused):
            base.with_files(files)


def test_a_rebase_keeps_the_content(repository, remote):
    change = store(repository, {"new.csv": b"a,b\n"})
    remote.commit({".gitattributes": "", "rates.csv": None})
    sync_repository(repository)
    tree = rebased_tree(change, Base.head_of(repository))
    assert tree.read_blob(tree.entries["new.csv"].sha) == b"a,b\n"
