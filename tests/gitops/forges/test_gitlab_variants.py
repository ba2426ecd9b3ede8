"""GitLabs that differ from the stand-in's: older, with fewer calls and fields, or in a folder."""

import re
from urllib.parse import urlencode

import pytest

from gitops.forges import ForgeError, LineNote, forge_for
from gitops.mirrors.mirror import Identity
from gitops.models import Outcome, Repository
from tests.support.forges.fixtures import poll
from tests.support.forges.gitlab_shapes import PROJECT
from tests.support.forges.serving import Reply

pytestmark = pytest.mark.slow

NOT_OFFERED = re.compile(r"/(versions|bridges|statuses|users|version|self|pipelines|branches/main)$")
NULL = "archived system internal confidential allow_failure individual_note merge_requests_access_level protected"
LEFT_OUT = "pipeline_id project_id source_project_id source squash_option detailed_merge_status draft"


def sparse(value):
    if isinstance(value, list):
        return list(map(sparse, value))
    if not isinstance(value, dict):
        return value
    if "detailed_merge_status" in value:
        status = "cannot_be_merged" if value["detailed_merge_status"] == "conflict" else "can_be_merged"
        value = value | {"merge_status": status, "work_in_progress": value["draft"]}
    nulls = {name: None for name in NULL.split() if name in value and value[name] is not True}
    return {name: sparse(one) for name, one in value.items() if name not in LEFT_OUT.split()} | nulls


def make_older(gitlab):
    answer = gitlab.answer

    def older(request):
        if request.verb == "GET" and NOT_OFFERED.search(request.path):
            return Reply(404, {"error": "404 Not Found"})
        reply = answer(request)
        if page := reply.headers.pop("X-Next-Page", ""):
            query = urlencode(request.query | {"page": page})
            reply.headers["Link"] = f'<{gitlab.site}/internal{request.path}?{query}>; rel="next"'
        return Reply(reply.status, sparse(reply.body), reply.headers)

    gitlab.answer = older


def test_an_older_one_with_nulls_and_without_the_optional_calls(gitlab, connect_hosted):
    make_older(gitlab)
    head, writer = gitlab.commit({"NOTES": "A fix\n"}, branch="fix"), gitlab.new_account()
    gitlab.commit({"README.md": "Theirs\n"}, branch="theirs")
    gitlab.commit({"README.md": "Ours\n"})
    repository = connect_hosted(gitlab)
    forge = forge_for(repository)
    number = forge.create_pull_request("fix", "A fix", "Why").number
    other = forge.get_pull_request(gitlab.open_pull_request("theirs"))
    assert (other.obstacle, other.is_from_fork) == ("it conflicts with its base branch", False)
    draft = forge.create_pull_request("main", "Early", "", draft=True)
    assert (draft.title, draft.is_draft) == ("Early", True)

    for index in range(4):
        gitlab.comment(number, f"Remark {index}", by=writer)
    gitlab.add_check(head, "test", "failure", "It broke")
    forge.post_review(number, head, "Summary", [LineNote("NOTES", 1, "Here"), LineNote("NOTES", 9, "Nowhere")])
    assert gitlab.line_comments(number)[0][:2] == ("NOTES", 1)
    assert "Nowhere" in gitlab.comments(number)[-1]
    poll(repository)
    pull_request = repository.pull_requests.get(number=number)
    assert (repository.forge_problem, pull_request.feedback.filter(author=writer, author_can_write=True).count()) == (
        "",
        4,
    )
    assert "It broke" in forge.check_log(pull_request.checks.get(name="test", outcome="failed").forge_id)

    forge.post_status(head, Outcome.PASSED, "Verified")
    assert (gitlab.statuses(head)["QUAD"][0], len(gitlab.pipelines)) == ("success", 1)
    assert forge.merge(number, head, Identity("M", "m@example.com"), onto=repository.head_commit).state == "merged"


def test_one_in_a_folder(gitlab, connect_hosted):
    answer, site = gitlab.answer, f"{gitlab.site}/lab"

    def in_a_folder(request):
        if not request.path.startswith("/lab/"):
            return Reply(404, b"<h1>Not found</h1>")
        request.path = request.path.removeprefix("/lab")
        return answer(request)

    gitlab.answer, url = in_a_folder, f"{site}/{PROJECT}.git"
    with pytest.raises(ForgeError, match=f"set API URL to {site}/api/v4"):
        connect_hosted(gitlab, url=url)
    repository = connect_hosted(gitlab, url=url, api_url=f"{site}/api/v4")
    assert repository.status == Repository.Status.READY

    gitlab.comment_on_issue(gitlab.open_issue("A bug"), "Still there")
    for address in (url, f"git@127.0.0.1:{PROJECT}.git"):
        repository.url = address
        assert forge_for(repository).list_comments(1)[0].url.startswith(f"{site}/{PROJECT}/-/issues/1#note_")
