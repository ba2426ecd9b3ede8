from quad.models import Role

LEAST_ROLE = {
    Role.VIEWER: "agents:memory agents:decisions_to_remember agents:pattern_to_remember",
    Role.DEVELOPER: """
        agents:scaffold_memory agents:refresh_memory agents:check_memory
        agents:remember_decisions agents:remember_pattern
    """,
}
