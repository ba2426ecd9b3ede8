import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from indexing.languages.tokens import count_tokens
from quad.core.errors import InvalidInput
from quad.jobs.models import Job, Queue, State
from quad.jobs.running import RunningJob
from quality.lessons import selectors
from quality.lessons.metrics.models import FixLoop
from quality.lessons.models import Lesson, Origin
from quality.lessons.selectors import advice_for, as_advice
from quality.lessons.services import (
    Wording,
    add_note,
    edit_lesson,
    learn_from_attempt,
    note_uses,
    set_standing,
    split_off,
    with_records,
)
from quality.lessons.similarity import Telling, is_same_lesson
from tests.quality.lessons.measure import measure, measure_pairs
from tests.support.factories import ProjectFactory, RepositoryFactory

ROUNDING = Wording("Half a cent is rounded down.", "round() goes to the even number.", "Round money in integer cents.")
AGAIN = Wording("Half a cent rounds down.", "round() picks the even number.", "Use integer cents for money.")
CLOCK = Wording("Datetimes cannot be compared.", "One is naive.", "Use timezone.now().")


@pytest.fixture
def repository(acme):
    return RepositoryFactory(organization=acme, name="shop")


@pytest.fixture
def job(acme):
    return RunningJob(Job.objects.create(organization=acme, kind="test", queue=Queue.BATCH, state=State.RUNNING))


@pytest.fixture
def fail(job, repository):
    def fail(wording, origin=Origin.FIX, seen=(), loop=None):
        loop = loop or FixLoop.objects.create(repository=repository)
        learn_from_attempt(job, loop.attempts.create(number=loop.attempts.count()), wording, origin, seen)
        return with_records(Lesson.objects.all()).filter(occurrences__attempt__loop=loop).last()

    return fail


def advised(repository, text, may_send=lambda path: True):
    advice = advice_for(repository, text, may_send)
    return [lesson.problem for lesson in advice.patterns + advice.lessons]


def url(name, *args, org="acme"):
    return reverse(f"quality:{name}", args=[org, *args])


def test_the_third_occurrence_makes_a_pattern_that_is_in_every_prompt(fail, repository, maintainer):
    fail(ROUNDING), fail(CLOCK)
    assert fail(AGAIN).standing == "lesson"
    assert advised(repository, "Round the fee to a cent") == [ROUNDING.problem]
    assert advised(repository, "Add a logo") == []

    pattern = fail(AGAIN)
    assert (pattern.standing, pattern.times_seen, pattern.times_back) == ("pattern", 3, 2)
    assert advised(repository, "Add a logo") == [ROUNDING.problem]

    set_standing(lesson=pattern, standing="lesson", actor=maintainer)
    assert fail(AGAIN).standing == "lesson"
    set_standing(lesson=pattern, standing="retired", actor=maintainer)
    assert fail(AGAIN).standing == "retired"
    assert advised(repository, "Round the fee to a cent") == []


def test_one_loop_counts_once(fail, repository):
    loop = FixLoop.objects.create(repository=repository)
    assert [fail(ROUNDING, loop=loop).times_seen for _ in range(3)] == [1, 1, 1]


def test_a_real_fix_replaces_an_unsolved_failures_words_but_not_a_maintainers(fail, maintainer, teammate, repository):
    fail(ROUNDING, Origin.ESCALATION, ["a.py"])
    lesson = fail(AGAIN, seen=["b.py"])
    assert (lesson.fix, lesson.origin, lesson.derived_from) == (AGAIN.fix, "fix", ["b.py"])
    edit_lesson(lesson=lesson, wording=ROUNDING, scope=repository, actor=maintainer)
    assert add_note(wording=AGAIN, scope=repository, actor=teammate).lesson.fix == ROUNDING.fix


def test_going_on_with_an_unsolved_failure_is_no_new_occurrence(fail, repository):
    fail(ROUNDING, Origin.ESCALATION)
    for origin in (Origin.ESCALATION, Origin.FIX):
        lesson = fail(AGAIN, origin, loop=FixLoop.objects.create(repository=repository, is_resumed=True))
    assert (lesson.origin, lesson.times_seen, lesson.times_back) == ("fix", 1, 0)


def test_a_wrong_merge_can_be_undone(fail, repository, teammate, maintainer):
    lesson = fail(ROUNDING)
    split = split_off(occurrence=add_note(wording=AGAIN, scope=repository, actor=teammate), actor=maintainer)
    lesson.refresh_from_db()
    assert (lesson.fix, split.fix, split.repository) == (ROUNDING.fix, AGAIN.fix, repository)


def test_a_lesson_holds_only_in_its_scope(acme, repository, teammate, outsider):
    sibling = RepositoryFactory(organization=acme)
    stranger = RepositoryFactory(organization=acme, project=ProjectFactory(organization=acme, key="WEB"))
    for problem, scope in (("Tax alpha", repository), ("Tax beta gamma", repository.project), ("Tax delta zeta", None)):
        add_note(wording=Wording(problem), scope=scope, actor=teammate)
    add_note(wording=Wording("Tax of a rival"), scope=None, actor=outsider)
    assert [len(advised(place, "tax")) for place in (repository, sibling, stranger)] == [3, 2, 1]


def test_a_lesson_keeps_the_restrictions_of_its_files(fail, repository, maintainer):
    lesson = fail(ROUNDING, seen=["billing/secret.py"])
    assert advised(repository, "round a cent", lambda path: not path.startswith("billing/")) == []
    with pytest.raises(InvalidInput, match="path rules"):
        edit_lesson(lesson=lesson, wording=ROUNDING, scope=None, actor=maintainer)


def test_advice_stays_within_its_budget_and_keeps_the_closest(acme, repository):
    for number in range(40):
        acme.lessons.create(problem=f"Round a cent in the ledger, way {number}", fix="Carefully, always. " * 10)
    closest = acme.lessons.create(problem="Round a cent")
    chosen = advice_for(repository, "Round a cent", bool).lessons
    assert chosen[0] == closest
    assert selectors.LESSON_TOKENS / 2 < sum(count_tokens(as_advice(one)) for one in chosen) <= selectors.LESSON_TOKENS


def test_vectors_find_what_shares_no_word_and_follow_an_edit(fail, repository, maintainer, settings, monkeypatch):
    lesson = fail(ROUNDING)
    assert advised(repository, "Fix the VAT") == []
    settings.EMBEDDING_MODEL = "two-topics"
    by_topic = lambda texts: [[1, 0] if "VAT" in text or "money" in text else [0, 1] for text in texts]  # noqa: E731
    monkeypatch.setattr(selectors, "embed_texts", by_topic)
    assert advised(repository, "Fix the VAT") == [ROUNDING.problem]
    edit_lesson(lesson=lesson, wording=CLOCK, scope=repository, actor=maintainer)
    assert advised(repository, "Fix the VAT") == []


def test_keywords_alone_find_most_lessons_and_merge_no_strangers():
    scores = {question: yes / asked for question, (yes, asked) in measure().items()}
    assert scores["different problems merged"] == 0
    assert scores["same problem merged"] >= 0.4
    assert scores["relevant lessons found"] >= 0.6
    assert scores["unrelated lessons found"] <= 0.1


def test_problems_that_only_share_a_subject_stay_apart(fail, repository, teammate):
    fail(Wording("Webhook signature is not checked", "The webhook handler trusts each event.", "Verify the signature."))
    fail(Wording("Webhook retries create duplicates", "The webhook handler repeats each event.", "Store the event id."))
    for problem in ("The cookie is sent over HTTP", "The cookie is not sent over HTTP", "Cookie is sent over HTTP."):
        add_note(wording=Wording(problem), scope=repository, actor=teammate)
    assert [lesson.times_seen for lesson in with_records(Lesson.objects.all())] == [1, 1, 2, 1]
    vague = ("Missing validation", "Add validation to the handler")
    problems = ("webhook signature is not checked", "webhook retries create duplicates")
    assert not is_same_lesson(*(Telling(problem, *vague) for problem in problems))
    merged = {name: count for name, (count, _) in measure_pairs().items()}
    assert merged["tuning, different"] == merged["held_out, different"] == 0
    assert merged["tuning, same"] + merged["held_out, same"] >= 12


def test_a_job_uses_a_lesson_once(fail, job):
    lesson = fail(ROUNDING)
    note_uses(job, [lesson]), note_uses(job, [lesson])
    assert lesson.uses.count() == 1


def test_people_add_edit_and_retire_according_to_their_role(
    client_as, repository, viewer, teammate, maintainer, outsider
):
    note = {"problem": "<script>Prices</script> are cents", "scope": "repository:shop"}
    assert client_as(viewer).post(url("add_lesson"), note).status_code == 403
    assert "valid choice" in client_as(outsider).post(url("add_lesson", org="rival"), note).text
    assert "&lt;script&gt;Prices" in client_as(teammate).post(url("add_lesson"), note, follow=True).text
    lesson = Lesson.objects.get(repository=repository)

    for name, data in (("edit_lesson", {"problem": "Prices are pence"}), ("lesson_standing", {"standing": "retired"})):
        assert client_as(teammate).post(url(name, lesson.pk), data).status_code == 403
        assert client_as(outsider).post(url(name, lesson.pk, org="rival"), data).status_code == 404
        assert client_as(maintainer).post(url(name, lesson.pk), data).status_code == 302
    assert client_as(maintainer).post(url("lesson_standing", lesson.pk), {"standing": "x"}).status_code == 400
    assert "Prices are pence" not in client_as(viewer).get(url("lessons")).text
    assert "Prices are pence" in client_as(viewer).get(url("lessons"), {"standing": "retired", "q": "PENCE"}).text


def test_an_edit_keeps_a_colleagues_and_shows_a_real_conflict(client_as, maintainer, owner):
    lesson = add_note(wording=ROUNDING, scope=None, actor=owner).lesson
    client, page = client_as(maintainer), url("edit_lesson", lesson.pk)
    opened = {field.name: field.value() for field in client.get(page).context["form"]}
    edit_lesson(lesson=lesson, wording=Wording(ROUNDING.problem, "Their cause", "Their fix"), scope=None, actor=owner)

    refusal = client.post(page, opened | {"fix": "My fix"})
    assert "someone else changed this to “Their fix”" in refusal.text
    assert Lesson.objects.get().fix == "Their fix"

    client.post(page, {field.name: field.value() for field in refusal.context["form"]})
    assert Lesson.objects.values_list("cause", "fix").get() == ("Their cause", "My fix")


@pytest.mark.parametrize("name", ["lessons", "overview"])
def test_twenty_lessons_cost_as_many_queries_as_one(client_as, viewer, acme, repository, name):
    client, counts = client_as(viewer), []
    for more in (1, 19):
        Lesson.objects.bulk_create(Lesson(organization=acme, repository=repository, problem="P") for _ in range(more))
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url(name)).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]
