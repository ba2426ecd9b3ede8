from quad.models import Role

LEAST_ROLE = {
    Role.VIEWER: "agents:pull_request_panel agents:pull_request_policy",
    Role.DEVELOPER: "agents:test_pull_request agents:review_pull_request agents:follow_up",
    Role.ADMIN: "agents:save_pull_request_policy",
}
