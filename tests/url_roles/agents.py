"""Chat, the way of a ticket, the review page and usage."""

from agents.ask.questions import Question
from agents.ask.tasks import start_asking
from agents.chat.models import ChatMessage
from agents.pipelines.tasks import request_changes
from agents.refactoring.tasks import start_survey
from indexing.rename.plans import Rename
from quad.models import Role
from tests.support.jobs import result_of
from tests.support.remotes import FIX
from tests.support.replies import diff, modify
from tests.support.scene import on_the_open_change

MIN_ROLE = {
    Role.VIEWER: """
        agents:chat agents:conversation agents:chat_panel agents:chat_files agents:chat_events
        agents:ticket_panel quality:test_plan agents:next_steps quality:review agents:answer agents:map_summaries
        agents:usage agents:operations agents:operations_csv agents:operation
    """,
    Role.DEVELOPER: """
        agents:chat_send agents:chat_delete agents:chat_start agents:chat_stop agents:chat_resume
        agents:analyze agents:implement agents:open_pull_request agents:start_over
        agents:define_tests quality:edit_test_plan quality:delete_test_plan
        agents:refactor agents:refactor_survey agents:update_docs agents:save_correction
        quality:approve quality:reject agents:revise quality:rebase agents:regenerate quality:drop
        quality:comment quality:delete_comment agents:ask agents:summarize_map
    """,
    Role.MAINTAINER: "agents:remove_map_summaries",
    Role.ADMIN: "agents:guide agents:guide_test agents:load_sample",
}


def stopped_answer(scene):
    job = ChatMessage.objects.get(role="assistant").job
    job.state = "cancelled"
    job.save()
    return {}


def survey(scene):
    result_of(job := start_survey(repository=scene.repository, actor=scene.member, request=Rename("RATE", "TAX")))
    return {"job_id": job.pk}


def answer(scene):
    asker = scene.repository.organization.memberships.get(role=Role.DEVELOPER)
    return {"job_id": start_asking(repository=scene.repository, actor=asker, question=Question("shipping")).pk}


def corrected_change(scene):
    scene.model.reply("fix", diff(modify("shop/shipping.py", (FIX, f"{FIX}  # Inclusive."))))
    result_of(request_changes(change=scene.open_change, actor=scene.member, message="Say that it is inclusive."))
    return {"change_id": scene.open_change.revisions.get().pk, "problem": "Thresholds are unclear.", "fix": "Comment."}


def extra_file(scene):
    return {"change_id": scene.open_change.pk, "part": scene.open_change.files.get(path="a.txt").pk}


def line(scene):
    file = scene.open_change.files.get(path="a.txt")
    return {"change_id": scene.open_change.pk, "file": file.pk, "side": "new", "line": 1, "body": "Why?"}


def own_comment(scene):
    comments = scene.open_change.files.get(path="a.txt").comments
    comment = comments.create(side="new", line=1, body="Why?", author=scene.member.user)
    return {"change_id": scene.open_change.pk, "comment_id": comment.pk}


REQUESTS = {
    "agents:chat_send": {"message": "And tax?"},
    "agents:chat_start": {"message": "Where is tax?"},
    "agents:chat_resume": stopped_answer,
    "agents:refactor_survey": survey,
    "agents:answer": answer,
    "agents:summarize_map": {"quoted": "0123456789abcdef"},
    "agents:save_correction": corrected_change,
    "agents:update_docs": on_the_open_change(),
    "quality:approve": on_the_open_change(),
    "quality:reject": on_the_open_change(),
    "agents:revise": on_the_open_change(message="Say why."),
    "quality:rebase": on_the_open_change(),
    "agents:regenerate": on_the_open_change(),
    "quality:drop": extra_file,
    "quality:comment": line,
    "quality:delete_comment": own_comment,
}
