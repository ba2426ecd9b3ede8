"""Another agent's patch, from its verdict to a pull request."""

from django.utils import timezone

from agents.gateway.models import Operation
from gitops.models import Change, PullRequest, Repository
from quad.models import Job
from quality.gates.services import configure_rules
from tests.agents.loop.shop import FILES, charging, check
from tests.support.gates import statuses
from tests.support.jobs import run_jobs
from tests.support.mcp import patch_of
from tests.support.remotes import BUG, FIX, git
from tests.support.replies import APPROVE, IMPLEMENT, THE_FIX

SHIPPING = "shop/shipping.py"
FIFTY = {"tests/test_fifty.py": check("fifty", 50, 0)}
FIXED = {SHIPPING: FILES[SHIPPING].replace(BUG, FIX)}
WRONG = {SHIPPING: FILES[SHIPPING].replace(BUG, charging(1))}


def verify(agent, remote, files, **arguments):
    return agent.call("verify_patch", repository="shop", patch=patch_of(remote, files), **arguments)


def test_a_patch_fails_is_mended_and_a_person_takes_it_to_a_pull_request(
    agent, api, remote, tested, ticket, client_as, teammate
):
    configure_rules(tested, automatic_draft=True)
    red = verify(agent, remote, WRONG | FIFTY, ticket=ticket.key)
    assert (red["verdict"], red["evidence"]["failures"][0]["message"]) == ("failed", "shipping costs 1")

    green = verify(agent, remote, FIXED | FIFTY, replaces=red["change_id"], explanation="Fifty is free now.")

    change = Change.objects.get(pk=green["change_id"])
    assert (green["verdict"], green["revision"], green["title"]) == ("verified", 2, ticket.title)
    assert "test_fifty" in green["evidence"]["proofs"][0]
    assert green["evidence"]["tree"] == change.tree
    assert agent.call("get_change", change_id=red["change_id"])["replaced_by"] == green["change_id"]
    assert (Operation.objects.count(), list(remote.branches())) == (0, ["main"])
    assert [one.url for one in teammate.notifications.all()] == [change.get_absolute_url()]
    page = client_as(teammate).get(green["review_url"].removeprefix(agent.url))
    assert "Fifty is free now." in page.text

    approved = api.post(APPROVE, message_id=change.pk, create_pr=True)

    assert remote.git("rev-parse", f"{approved['branch']}^{{tree}}") == change.tree
    assert agent.call("get_change", change_id=green["change_id"])["pull_request"]["number"] == 1
    assert (PullRequest.objects.get().tickets.get(), approved["ticket_status"]) == (ticket, "in_review")


def test_a_failing_test_may_not_be_dropped_from_the_next_try(agent, remote, tested):
    red = verify(agent, remote, WRONG | FIFTY)
    dropped = verify(agent, remote, WRONG, replaces=red["change_id"])
    assert dropped["verdict"] == "tests_altered"
    assert "test_fifty was removed" in dropped["evidence"]["alterations"][0]
    stale = agent.refusal("verify_patch", repository="shop", patch=patch_of(remote, FIXED), replaces=red["change_id"])
    assert dropped["change_id"] in stale["message"]


def test_gates_and_deletions_hold_as_for_a_model(agent, api, remote, repository):
    deleting = verify(agent, remote, {"shop/tax.py": None})
    assert deleting["removals"] == ["shop/tax.py"]
    assert api.refusal(409, APPROVE, message_id=deleting["change_id"])["code"] == "removal_not_acknowledged"

    workflow = verify(agent, remote, {".github/workflows/ci.yml": "on: push\n"})
    assert statuses(workflow)["permissions"] == "block"
    assert api.refusal(409, APPROVE, message_id=workflow["change_id"])["code"] == "gate_blocked"


def test_a_mailed_commit_brings_its_message_and_its_base(agent, api, remote, repository):
    old = remote.branches()["main"]
    remote.commit(FIXED, "Ship fifty free\n\nIt was off by one.", branch="mine")
    mail = git(remote.bare, "format-patch", "--stdout", "--base=main", "main..mine").decode()
    remote.commit({"README.md": "# Newer\n"})

    result = agent.call("verify_patch", repository="shop", patch=mail)
    again = agent.call("verify_patch", repository="shop", patch=f"```diff\n{mail}```")

    assert (result["title"], result["base"]["commit"]) == ("Ship fifty free", old)
    assert (again["change_id"], Change.objects.get().explanation) == (result["change_id"], "It was off by one.")
    approved = api.post(APPROVE, message_id=result["change_id"], create_pr=True)
    assert (remote.git("rev-parse", f"{approved['branch']}^"), approved["pull_request"]["number"]) == (old, 1)


def test_a_patch_for_other_code_names_the_conflict_and_can_name_its_base(agent, remote, repository, teammate):
    remote.commit(WRONG, branch="feature")
    arguments = {"repository": "shop", "patch": patch_of(remote, FIXED, "feature")}

    conflict = agent.refusal("verify_patch", **arguments)

    assert conflict["code"] == "patch_conflict"
    assert f"main at {remote.branches()['main'][:10]}. {SHIPPING}: the hunk at line 3" in conflict["message"]
    assert agent.refusal("verify_patch", **arguments, base="1234567")["code"] == "unknown_base"
    assert (Change.objects.count(), teammate.notifications.count()) == (0, 0)
    for base in ("origin/feature", remote.branches()["feature"][:8]):
        assert agent.call("verify_patch", **arguments, base=base)["base"]["branch"] == "feature"


def test_a_tickets_change_is_replaced_only_by_name_and_its_sender_counts_as_a_requester(
    agent_as, api, api_as, model, remote, ticket, maintainer
):
    configure_rules(ticket.repository, second_approver=True)
    model.reply("implement", THE_FIX)
    theirs, agent = api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"], agent_as(maintainer)
    arguments = {"repository": "shop", "patch": patch_of(remote, WRONG), "ticket": ticket.key}
    assert theirs in agent.refusal("verify_patch", **arguments)["message"]

    mine = agent.call("verify_patch", **arguments, replaces=theirs)

    assert api_as(maintainer).refusal(403, APPROVE, message_id=mine["change_id"])["code"] == "needs_another_approver"
    assert verify(agent, remote, FIXED, ticket=ticket.key)["revision"] == 3


def test_a_call_that_does_not_wait_gives_one_job_to_follow(agent, remote, repository):
    first, second = (verify(agent, remote, FIXED, wait_seconds=0) for _ in range(2))
    assert (first["state"], first["job_id"]) == ("queued", second["job_id"])
    run_jobs()
    assert agent.call("get_job", job_id=first["job_id"])["files"] == [{"path": SHIPPING, "action": "MODIFY"}]


def test_what_needs_no_git_is_refused_without_a_job(agent, connect, remote, ticket, settings):
    connect(FILES, "blog")
    arguments = {"repository": "shop", "patch": patch_of(remote, FIXED | FIFTY)}

    def message(**changed):
        return agent.refusal("verify_patch", **arguments | changed)["message"]

    assert "holds no diff" in message(patch="")
    assert "belongs to shop" in message(repository="blog", ticket=ticket.key)
    settings.MAX_CHANGE_FILES = 1
    assert "QUAD_MAX_CHANGE_FILES" in message()
    settings.MAX_REPLY_BYTES = 100
    assert "QUAD_MAX_REPLY_BYTES" in message()
    Repository.objects.update(archived_at=timezone.now())
    assert "archived" in message()
    assert not Job.objects.filter(kind="agents.verify_patch").exists()
