import pytest
from django.db.models.signals import post_save

from agents.gateway.billing.models import Budget
from agents.gateway.models import Operation
from agents.loop.fixes import state as loop
from agents.pipelines.tasks import start_implementation
from gitops.changes.services import tree_of
from gitops.models import Repository
from quad.jobs.services import resume_job
from quad.models import Job, Notification
from quality.evidence.models import Evidence
from quality.evidence.services import evidence_for
from quality.lessons.metrics.models import Attempt, FixLoop
from quality.lessons.models import Lesson, Use
from quality.suites.services import configure_suites
from tests.agents.loop.shop import DIAGNOSIS, FIFTY, GREEN, MENDS, RED, SUITE, charging, check, edit
from tests.support.jobs import finish, result_of, steps_of
from tests.support.models import Raw
from tests.support.remotes import BUG, FIX
from tests.support.replies import create, diff, modify
from tickets.services import update_ticket

pytestmark = pytest.mark.slow


def outcome(data):
    return data["evidence"]["verdict"], data["evidence"]["attempts"]


def operations(model):
    return [call.operation for call in model.calls]


def test_a_green_change_costs_no_further_call(implement, model):
    assert outcome(implement(GREEN)) == ("verified", 1)
    assert operations(model) == ["implement"]
    assert not Lesson.objects.exists()


def test_a_checks_new_finding_goes_to_the_fix(implement, model, repository):
    configure_suites(repository, [SUITE | {"check_commands": ["! grep -Hn TODO shop/*.py"]}])
    untidy = f"{FIX}  # TODO"
    assert outcome(implement(edit(BUG, untidy, FIFTY), fixes=[edit(untidy, FIX)])) == ("verified", 2)
    assert "shop/shipping.py:6:" in model.calls_to("fix")[0].prompt


def test_red_is_diagnosed_fixed_and_learned_from(implement, model, ticket, client_as, viewer):
    data = implement(fixes=[MENDS])

    assert outcome(data) == ("verified", 2)
    assert operations(model) == ["implement", "fix"]
    first, second = (call.body["messages"] for call in model.calls)
    assert second[: len(first)] == first
    assert "shipping costs 1" in second[-1]["content"]
    assert {"First attempt, 1 of 2 passing: failed", "Fix attempt 1 of 3, 2 of 2 passing: verified"} <= set(
        steps_of(Job.objects.get(kind="agents.implement"))
    )
    lesson = Lesson.objects.get()
    assert (lesson.cause, lesson.fix) == (DIAGNOSIS["root_cause"], DIAGNOSIS["missed_pattern"])
    assert "shop/shipping.py" in lesson.derived_from
    assert lesson.occurrences.get().ticket == ticket
    assert Attempt.objects.get(number=0).cause == "edge_case"
    page = client_as(viewer).get(data["url"]).text
    assert all(words in page for words in ("How it was fixed", DIAGNOSIS["root_cause"], "shop/shipping.py:6"))

    implement(GREEN)
    assert lesson.fix in model.calls_to("implement")[1].prompt
    assert lesson.uses.count() == 1


def test_three_failed_fixes_climb_the_tiers_and_escalate_the_best(implement, model, ticket, maintainer, teammate):
    update_ticket(ticket=ticket, actor=None, assignee=maintainer.user)
    worst, best = charging(1, 7), charging(2)
    fixes = [
        edit(worst, best) | {"diagnosis": DIAGNOSIS},
        edit(best, charging(3, 8)),
        edit(charging(3, 8), charging(4, 9)),
    ]
    data = implement(edit(BUG, worst, *RED["files"][1:]), fixes=fixes)

    assert outcome(data) == ("failed", 4)
    assert best.encode() in tree_of(data["change"])["shop/shipping.py"]
    asked = Operation.objects.filter(activity="fix").order_by("pk")
    assert [row.tier for row in asked] == ["medium", "complex", "complex"]
    first, second, third = (call.prompt for call in model.calls_to("fix"))
    assert second.startswith(first)
    assert third.startswith(second)
    report = ticket.comments.get().body
    for words in ("limit of 3", "1 fixed, 0 newly failing", "fix 1, with 1 of 2 passing", "test_fifty", "Next steps"):
        assert words in report
    assert Notification.objects.get(text__contains="needs you").member == maintainer
    assert Lesson.objects.get().origin == "escalation"


@pytest.mark.parametrize(
    ("fixes", "attempts", "reason"),
    [
        ([edit(charging(1), charging(2)), edit(charging(2), charging(1))], 2, "already tried"),
        ([edit(charging(1), charging("0 + 1")), edit(charging("0 + 1"), charging("2 - 1"))], 3, "same failure"),
        ([diff()], 1, "changed nothing"),
        (["I would rather not."], 1, "no usable edit"),
        ([400], 1, "No fix could be written"),
    ],
)
def test_it_stops_early_and_keeps_the_first_attempt(implement, fixes, attempts, reason):
    data = implement(fixes=fixes)
    assert outcome(data) == ("failed", attempts)
    assert reason in FixLoop.objects.get().stop_reason
    assert data["change"].explanation == RED["explanation"]


def test_without_a_diagnosis_the_fix_goes_ahead_and_its_words_are_the_lesson(implement):
    assert outcome(implement(fixes=[MENDS | {"diagnosis": None}])) == ("verified", 2)
    lesson = Lesson.objects.get()
    assert (lesson.problem, lesson.fix) == ("tests/test_fifty.py::test_fifty: shipping costs 1", MENDS["explanation"])


def test_a_lesson_from_a_local_only_file_goes_to_no_hosted_provider(implement, model, repository):
    implement(fixes=[MENDS])
    Repository.objects.filter(pk=repository.pk).update(local_only="shop/shipping.py")
    implement(diff(create("NOTES.md", "Shipping is free from 50.\n")))
    assert DIAGNOSIS["root_cause"] not in model.calls[-1].prompt
    assert not Use.objects.exists()


def test_altered_tests_spend_no_fix(implement, model):
    loosened = modify("tests/test_small.py", (check("small", 10, 5), check("small", 10, 7)))
    assert outcome(implement(edit(BUG, charging(0, 7), loosened))) == ("tests_altered", 1)
    assert operations(model) == ["implement"]


def test_a_fix_that_changes_its_own_test_is_disclosed_and_teaches_nothing(implement, client_as, viewer):
    bent = diff(modify("tests/test_fifty.py", (check("fifty", 50, 0), check("fifty", 50, 1))))
    data = implement(fixes=[bent])
    assert "test_fifty" in data["change"].explanation.partition("QUAD noticed")[2]
    assert "A fix changed the tests" in client_as(viewer).get(data["url"]).text
    assert not Lesson.objects.exists()


def test_the_whole_suite_can_still_turn_an_attempt_red(implement, monkeypatch):
    prove = loop.prove

    def miss_the_failure_when_quick(job, base, tree, *, quick, **options):
        return Evidence(verdict="unproven", is_final=False) if quick else prove(job, base, tree, **options)

    monkeypatch.setattr(loop, "prove", miss_the_failure_when_quick)
    data = implement(fixes=[MENDS])
    assert outcome(data) == ("verified", 2)
    assert evidence_for(data["change"]).pk


def test_over_budget_stops_the_job_and_it_resumes_without_paying_twice(model, ticket, teammate, acme):
    def spend_the_last_of_the_money(sender, instance, **_):
        if not instance.number and not instance.diagnosis:
            Budget.objects.update_or_create(organization=acme, defaults={"monthly_usd": 0})

    model.reply("implement", RED)
    model.reply("fix", MENDS)
    job = start_implementation(ticket=ticket, actor=teammate)
    post_save.connect(spend_the_last_of_the_money, Attempt)
    assert finish(job).error_status == 402
    post_save.disconnect(spend_the_last_of_the_money, Attempt)

    Budget.objects.update(monthly_usd=None)
    assert outcome(result_of(resume_job(job=job, actor=teammate))) == ("verified", 2)
    assert operations(model) == ["implement", "fix"]
    assert sum(step.startswith(("First attempt", "Root cause")) for step in steps_of(job)) == 2


def test_an_outage_stops_the_job_and_it_resumes_at_the_fix(model, ticket, teammate):
    model.reply("implement", RED)
    model.reply("fix", Raw(503, headers={"Retry-After": "7200"}), MENDS)
    job = start_implementation(ticket=ticket, actor=teammate)
    assert finish(job).error_status == 502

    assert outcome(result_of(resume_job(job=job, actor=teammate))) == ("verified", 2)
    assert operations(model) == ["implement", "fix", "fix"]


@pytest.mark.parametrize(
    "fixes", [[MENDS], [edit(charging(1), charging(2)) | {"diagnosis": DIAGNOSIS}, "Nothing usable."]]
)
def test_a_job_that_runs_again_does_nothing_twice(implement, model, ticket, teammate, fixes):
    def effects():
        tables = (Attempt, FixLoop, Lesson, Use, Notification)
        return [len(model.calls), ticket.comments.count(), *(table.objects.count() for table in tables)]

    data, once = implement(fixes=fixes), effects()
    Job.objects.filter(kind="agents.implement").update(state="failed")
    again = result_of(resume_job(job=Job.objects.get(kind="agents.implement"), actor=teammate))
    assert (again["message_id"], outcome(again), effects()) == (data["message_id"], outcome(data), once)
    assert Lesson.objects.get().occurrences.count() == 1
