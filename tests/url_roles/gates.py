from quad.models import Role
from tests.support.gates import ASKS, QUESTION, oversize
from tests.support.jobs import run_jobs
from tests.support.replies import ANALYZE, analysis
from tests.support.scene import on_the_open_change

MIN_ROLE = {
    Role.VIEWER: "quality:gates agents:ticket_gates",
    Role.DEVELOPER: "agents:decide_size agents:answer_context agents:save_answers agents:keep_drift agents:drop_drift",
}
POSTING_NEEDS = {"quality:gates": Role.MAINTAINER}


def held_ticket(reply, answer="", **fields):
    def prepare(scene):
        scene.model.reply("analyze", reply)
        held = scene.api.post(ANALYZE, ticket_id=(key := scene.new_ticket().key))
        if answer:
            scene.api.post(f"/api/jobs/{held['job_id']}/resume", answer=answer)
            run_jobs()
        return {"key": key, **fields}

    return prepare


REQUESTS = {
    "agents:decide_size": held_ticket(oversize("Table", "Page"), choice="whole"),
    "agents:answer_context": held_ticket(analysis() | ASKS, question=QUESTION, judgement="on"),
    "agents:save_answers": held_ticket(analysis() | ASKS, "Only at home."),
    "agents:keep_drift": on_the_open_change(subject="a.txt"),
    "agents:drop_drift": on_the_open_change(subject="a.txt"),
}
