from quad.models import Role

LEAST_ROLE = {
    Role.DEVELOPER: """
        agents:draft_actions agents:start_action agents:finish_action agents:complete agents:write_commit_message
    """,
    Role.MAINTAINER: "agents:action_settings",
}
