from gitops.changes.services import tree_of
from gitops.models import Change
from quality.evidence.services import evidence_for
from tests.support.remotes import BUG, FIX


def test_what_is_left_out_stays_in_the_draft_and_is_neither_pushed_nor_tested(desk, remote, model):
    desk.edit("shop/shipping.py", BUG, FIX)
    desk.edit("shop/tax.py", "RATE = 0.2", "RATE = (  # Half typed")
    desk.post("rename", path="README.md", new_path="GUIDE.md")
    left_out = ["shop/tax.py", "GUIDE.md"]
    model.reply("commit_message", "Ship fifty free")

    desk.result("actions/commit-message", left_out=left_out)
    desk.result("commit", message="Ship fifty free", new_branch="free", left_out=left_out)

    assert "Half typed" not in model.calls[0].prompt
    assert remote.git("diff", "--name-only", "--no-renames", "main", "free") == "shop/shipping.py"
    evidence = evidence_for(Change.objects.get())
    assert (bool(evidence.pk), evidence.tree) == (True, remote.git("rev-parse", "free^{tree}"))
    assert desk.statuses == {"GUIDE.md": "renamed", "shop/tax.py": "modified"}
    assert "Half typed" in desk.text("shop/tax.py")
    assert desk.post("commit", 409, message="Nothing", left_out=left_out)["code"] == "nothing_ticked"


def test_a_new_file_needs_the_deletion_that_made_room_for_it(desk):
    desk.post("delete", path="README.md")
    desk.post("create", path="README.md/index.txt")

    job = desk.job("commit", message="Split", new_branch="split", left_out=["README.md"])

    assert (job.error["code"], "README.md" in job.error["message"]) == ("invalid_path", True)
    assert not Change.objects.exists()


def test_a_revision_can_leave_files_out(review_desk, change):
    for path in ("in.txt", "out.txt"):
        review_desk.post("create", path=path, text="Text\n")

    review_desk.post("revise", left_out=["out.txt"])

    assert {"in.txt", "out.txt"} & set(tree_of(change.revisions.get())) == {"in.txt"}
    assert review_desk.text("out.txt") == "Text\n"
