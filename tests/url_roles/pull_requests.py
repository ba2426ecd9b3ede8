from quad.models import Role

MIN_ROLE = {
    Role.VIEWER: "agents:pull_request_panel agents:pull_request_policy",
    Role.DEVELOPER: "quality:test_pull_request agents:review_pull_request agents:follow_up",
    Role.MAINTAINER: "quality:merge_pull_request",
    Role.ADMIN: "agents:save_pull_request_policy",
}


def feedback(scene):
    said = {"kind": "comment", "forge_id": "1", "author": "rita", "author_can_write": True, "body": "Name it."}
    return {"feedback": scene.repository.pull_requests.get().feedback.create(**said).pk}


REQUESTS = {"agents:follow_up": feedback, "agents:save_pull_request_policy": {"reviews": "writers"}}
