from quad.models import Role
from quality.evidence.models import Evidence
from quality.evidence.services import start_validation
from quality.lessons.models import Lesson
from tests.quality.evidence.projects import Project
from tests.support.jobs import result_of

MIN_ROLE = {
    Role.VIEWER: "quality:evidence quality:test_log quality:overview quality:lessons quality:lesson quality:suites",
    Role.DEVELOPER: "quality:validate quality:agree_to_setup quality:add_lesson quality:check_setup agents:fix",
    Role.MAINTAINER: """
        quality:edit_lesson quality:lesson_standing quality:split_lesson
        quality:new_suite quality:edit_suite quality:remove_suite quality:remove_variable
        quality:accept_failures quality:withdraw_acceptance
        quality:paste_variables quality:allow_host quality:remove_host
    """,
}
POSTING_NEEDS = {"quality:suites": Role.MAINTAINER}


def tested_change(files):
    def prepare(scene):
        suite = {"setup_command": "true", "test_command": "grep five price"}
        project = Project(scene.connect, {"price": "five\n", "requirements.txt": "old\n"}, suites=[suite])
        result_of(start_validation(change := project.change(files), scene.member))
        return {"change_id": change.pk}

    return prepare


def blocked_change(scene):
    found = tested_change({"price": "five euros\n"})(scene)
    blocker = {"suite_key": "", "suite": "Tests", "name": "tests/test_a.py", "cause": "ImportError"}
    Evidence.objects.update(blockers=[blocker])
    return found


def more_things(repository, **_):
    return {"failure_id": repository.accepted_failures.create(suite_key="", suite="Tests", name="test_a").pk}


def second_occurrence(scene):
    lesson = Lesson.objects.get(problem="Acme's own problem")
    return {"occurrence_id": lesson.occurrences.create(problem="Twice", origin="note", is_repeat=True).pk}


REQUESTS = {
    "quality:accept_failures": blocked_change,
    "quality:agree_to_setup": tested_change({"requirements.txt": "new\n"}),
    "agents:fix": tested_change({"price": "seven\n"}),
    "quality:lesson_standing": {"standing": "retired"},
    "quality:split_lesson": second_occurrence,
    "quality:edit_suite": {"number": 0},
}
