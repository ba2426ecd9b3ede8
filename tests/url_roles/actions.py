from agents.editor.actions.services import start_editor_action
from agents.editor.actions.targets import Pointer
from gitops.drafts.services import draft_on
from quad.models import Role
from tests.support.jobs import result_of
from tests.url_roles.editor import on_own_draft

MIN_ROLE = {
    Role.DEVELOPER: """
        agents:draft_actions agents:start_action agents:finish_action agents:complete agents:write_commit_message
    """,
    Role.MAINTAINER: "agents:action_settings",
}


def ended_action(scene):
    scene.model.reply("explain", "It adds the tax.")
    draft, pointer = draft_on(scene.member, scene.repository), Pointer("shop/tax.py", "with_tax")
    result_of(job := start_editor_action(draft=draft, actor=scene.member, action="explain", pointer=pointer).job)
    return {"draft_id": draft.pk, "job_id": job.pk}


REQUESTS = {
    "agents:draft_actions": on_own_draft(),
    "agents:start_action": on_own_draft(action="explain", path="shop/tax.py", symbol="with_tax"),
    "agents:finish_action": ended_action,
    "agents:complete": on_own_draft(path="shop/tax.py", line=1),
    "agents:write_commit_message": on_own_draft(),
}
