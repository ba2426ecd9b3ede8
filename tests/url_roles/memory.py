from quad.models import Role
from quality.lessons.models import Lesson
from tests.support.replies import APPROVE

MIN_ROLE = {
    Role.VIEWER: "agents:memory quality:decisions_to_remember quality:pattern_to_remember quality:log_commit",
    Role.DEVELOPER: """
        agents:scaffold_memory agents:refresh_memory agents:check_memory
        quality:remember_decisions quality:remember_pattern
    """,
}


def approved_decision(scene):
    scene.api.post(APPROVE, message_id=scene.open_change.pk)
    return {"change_id": scene.open_change.pk, "decision": 0}


def pattern(scene):
    Lesson.objects.update(standing=Lesson.Standing.PATTERN)
    return {"repository": "shop"}


REQUESTS = {"quality:remember_decisions": approved_decision, "quality:remember_pattern": pattern}
