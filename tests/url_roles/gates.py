from quad.models import Role

LEAST_ROLE = {
    Role.VIEWER: "quality:gates agents:ticket_gates",
    Role.DEVELOPER: "agents:decide_size agents:answer_context agents:save_answers agents:keep_drift agents:drop_drift",
}
POSTING_NEEDS = {"quality:gates": Role.MAINTAINER}
