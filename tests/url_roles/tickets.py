"""Accounts, jobs, repositories and tickets."""

from quad.accounts.tokens import create_token
from quad.models import Job, Role
from tickets.services import attach_file, create_subtask

MIN_ROLE = {
    Role.VIEWER: """
        inbox settings account new_token revoke_token jobs:detail jobs:events
        gitops:repositories gitops:repository gitops:file gitops:pull_requests gitops:pull_request
        tickets:board tickets:list tickets:detail tickets:attachment
        indexing:search indexing:status indexing:skipped indexing:codemap
    """,
    Role.DEVELOPER: """
        jobs:cancel jobs:resume gitops:fetch indexing:reindex
        tickets:new tickets:edit tickets:move tickets:comment tickets:add_subtask tickets:reorder tickets:remove
    """,
    Role.MAINTAINER: "gitops:connect gitops:settings gitops:disconnect indexing:ignore",
    Role.ADMIN: "invite withdraw_invitation change_role offer_reset remove_member",
}


def own_token(scene):
    create_token(actor=scene.member, name="Laptop")
    return {"token_id": scene.member.tokens.get(name="Laptop").pk}


def job_that_is(state):
    def prepare(scene):
        Job.objects.filter(pk=scene.open_change.suggestion.job_id).update(state=state)
        return {"job_id": scene.open_change.suggestion.job_id}

    return prepare


def subtask(scene):
    return {"key": create_subtask(parent=scene.new_ticket(), actor=scene.member, title="Round").key}


def more_things(*, ticket, **_):
    return {"attachment_id": attach_file(ticket=ticket, actor=None, name="a.log", content=b"Oops").pk}


REQUESTS = {
    "revoke_token": own_token,
    "change_role": {"role": "viewer"},
    "jobs:cancel": job_that_is("queued"),
    "jobs:resume": job_that_is("cancelled"),
    "gitops:disconnect": lambda scene: {"repository": scene.connect({"README.md": "# Spare\n"}).name},
    "tickets:move": {"status": "todo"},
    "tickets:comment": {"body": "Agreed."},
    "tickets:add_subtask": {"title": "Round"},
    "tickets:reorder": subtask,
    "tickets:remove": subtask,
}
