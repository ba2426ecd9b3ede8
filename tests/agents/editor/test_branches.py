def test_a_new_branch_takes_the_draft_with_it(desk, remote, desk_at, repository):
    desk.edit("README.md", "Shop", "Store")

    desk.result("create-branch", name="feature/store")

    assert remote.branches()["feature/store"] == remote.branches()["main"]
    assert desk_at(repository, "feature/store").statuses == {"README.md": "modified"}
    assert desk_at(repository, "main").statuses == {}
    assert [branch["name"] for branch in desk.get("branches")["branches"]] == ["main", "feature/store"]


def test_a_name_that_is_taken_or_unusable_is_refused_at_once(feature_desk):
    for name in ("feature/notes", "Feature/Notes", "feature", "feature/notes/more"):
        assert feature_desk.post("create-branch", 409, name=name)["code"] == "branch_taken"
    for name in ("main", "two words", "--force", ""):
        feature_desk.post("create-branch", 400, name=name)


def test_a_developer_deletes_their_own_branch_and_the_trail_keeps_its_head(desk, remote, acme):
    desk.edit("README.md", "Shop", "Store")
    head = desk.result("commit", message="Rename", new_branch="store")["commit_sha"]

    desk.result("delete-branch", name="store", head=head)

    assert list(remote.branches()) == ["main"]
    assert head in acme.audit_entries.get(action="branch.deleted").detail


def test_a_branch_is_deleted_only_as_it_was_seen_and_by_someone_who_may(feature_desk, remote, desk_at, maintainer):
    def refusal(desk, name="feature/notes", head=None):
        return desk.job("delete-branch", name=name, head=head or remote.branches()[name]).error["message"]

    theirs, seen = desk_at(feature_desk.draft.repository, member=maintainer), remote.branches()["feature/notes"]
    head = remote.commit({"more.txt": ""}, branch="feature/notes")

    assert "default branch" in refusal(theirs, "main")
    assert "has new commits" in refusal(theirs, head=seen)
    assert "Ask a maintainer" in refusal(feature_desk)
    feature_desk.result("pull-request")
    assert "Merge or close it first" in refusal(theirs)
    feature_desk.draft.repository.pull_requests.update(state="closed")
    theirs.result("delete-branch", name="feature/notes", head=head)
    assert list(remote.branches()) == ["main"]
