"""Accounts, jobs, repositories and tickets."""

from types import SimpleNamespace

from quad.accounts.tokens import create_token
from quad.models import Job, Role
from tickets.services import add_comment, attach_file, create_subtask

MIN_ROLE = {
    Role.VIEWER: """
        inbox settings account new_token revoke_token jobs:detail jobs:events
        gitops:repositories gitops:repository gitops:file gitops:pull_requests gitops:pull_request
        tickets:board tickets:list tickets:detail tickets:attachment tickets:palette
        indexing:search indexing:status indexing:skipped indexing:codemap
    """,
    Role.DEVELOPER: """
        jobs:cancel jobs:resume gitops:fetch indexing:reindex
        tickets:new tickets:edit tickets:move tickets:comment tickets:add_subtask tickets:reorder
        tickets:update tickets:update_selected tickets:delete tickets:edit_comment tickets:delete_comment
        tickets:attach tickets:delete_attachment
    """,
    Role.MAINTAINER: "gitops:connect gitops:settings indexing:ignore",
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


def own_comment(scene):
    return {"ticket_comment_id": add_comment(ticket=scene.ticket, actor=scene.member, body="Hm").pk, "body": "Agreed."}


def more_things(*, ticket, member, **_):
    return {
        "attachment_id": attach_file(ticket=ticket, actor=None, name="a.log", content=b"Oops").pk,
        "ticket_comment_id": add_comment(ticket=ticket, actor=member, body="See [the log](a.log).").pk,
    }


REQUESTS = {
    "revoke_token": own_token,
    "change_role": {"role": "viewer"},
    "jobs:cancel": job_that_is("queued"),
    "jobs:resume": job_that_is("cancelled"),
    "tickets:move": {"status": "todo"},
    "tickets:comment": {"body": "Agreed."},
    "tickets:add_subtask": {"title": "Round"},
    "tickets:reorder": subtask,
    "tickets:update": {"priority": "high"},
    "tickets:update_selected": lambda scene: {"ticket": scene.new_ticket().key, "priority": "high"},
    "tickets:delete": lambda scene: {"ticket": scene.new_ticket().key},
    "tickets:edit_comment": own_comment,
    "tickets:delete_comment": own_comment,
    "tickets:attach": {"file": SimpleNamespace(name="b.log", read=lambda: b"Oops")},  # Each request reads it anew.
}
