import json
from decimal import Decimal

import pytest
from django.core.management import call_command

from agents.gateway.billing.models import Budget
from agents.gateway.billing.spending import set_monthly_budget
from agents.replay.commits import shortfall
from agents.replay.models import Replay, Trial
from agents.replay.results import best_cascade, rows_of, scores_of, spent_on, wilson_interval
from agents.replay.tasks import resume_replay, start_replay
from gitops.models import Change, Repository
from quad.core.errors import Conflict, InvalidInput
from quality.lessons.metrics.models import FixLoop
from quality.lessons.models import Lesson, Use
from tests.agents.loop.shop import MENDS, RED, charging, check
from tests.agents.replay.history import SOLVES
from tests.support.jobs import run_jobs
from tests.support.remotes import BUG
from tests.support.replies import calls, create, done, edit_files, last_results, modify, run
from tickets.models import Ticket

pytestmark = pytest.mark.slow


@pytest.fixture
def replay(repository, maintainer, model):
    def replay(**options):
        options = {"models": list(model.provider.offered_models.all())} | options
        started = start_replay(repository=repository, actor=maintainer, **options)
        run_jobs()
        started.refresh_from_db()
        return started

    return replay


def test_each_model_is_judged_by_the_real_tests_and_nothing_else_is_made(replay, history, models):
    branches = history.remote.branches()

    done_ = replay(count=3)

    cheap, strong = scores = scores_of(rows_of(done_))
    outcomes = [(row.trial.task.commit, row.trial.is_solved, row.trial.verdict) for row in cheap.rows]
    assert outcomes == [(history.fifty, False, "failed"), (history.gifts, True, "verified")]
    assert (cheap.label, cheap.agreed, strong.label, strong.solved) == ("small", 2, "coder", 2)
    cascade = best_cascade(scores)
    assert (cascade.solved, cascade.handed_over) == (2, 1)
    assert cascade.cost_usd == cheap.rows[0].first_attempt_usd + strong.rows[0].cost_usd + cheap.rows[1].cost_usd
    assert cheap.rows[0].first_attempt_usd < cheap.rows[0].cost_usd
    assert shortfall(done_).startswith("Only 2 commits of the 3 asked for can be replayed.")
    assert all(why in shortfall(done_) for why in ("changes no test (1)", "no test that fails before", "no parent"))
    assert not any(kind.objects.exists() for kind in (Change, Ticket, Lesson, FixLoop))
    assert history.remote.branches() == branches


def test_nothing_later_is_in_reach_and_nothing_is_learned(replay, history, model, acme, repository):
    Lesson.objects.create(
        organization=acme, repository=repository, problem="Ship fifty for free: quokka", origin="note"
    )
    model.reply("*", calls(run("git log --all --format=%s"), done()))
    replay(commits=[history.gifts])  # So that later history has been packed for a checkout.
    everything = "git for-each-ref; git cat-file --batch-all-objects --batch | grep -a -iE 'zanzi|wrap|>= FREE|Start'"
    looks = calls(run(everything), ("search", {"query": "wrap gifts zanzibar"}), ("ask", {"question": "How?"}))
    model.reply("implement", looks, RED)
    model.reply("fix", MENDS)

    (row,) = rows_of(replay(commits=[history.fifty]))

    sent = model.calls[-1].prompt.replace(everything, "")
    assert ("Start" in last_results(model.calls[-2]), "Nobody can be asked" in sent) == (True, True)
    assert not [word for word in ("Mention", "gifts.py", "def wrap", "later", "quokka", "NOTES") if word in sent]
    assert (row.trial.is_solved, row.trial.was_red, row.calls) == (True, True, 3)
    assert (Use.objects.count(), Lesson.objects.count()) == (0, 1)


@pytest.mark.parametrize(
    ("files", "verdict", "failing"),
    [
        (
            [modify("shop/shipping.py", (BUG, charging(1))), create("tests/test_edge.py", check("edge", 50, 1))],
            "verified",
            "tests/test_edge.py::test_edge",
        ),
        (
            [modify("shop/shipping.py", (BUG, "    return 0")), {"path": "tests/test_small.py", "action": "DELETE"}],
            "tests_altered",
            "tests/test_small.py::test_small",
        ),
    ],
)
def test_the_models_own_tests_do_not_judge_it(replay, history, model, files, verdict, failing):
    model.reply("implement", calls(edit_files(*files), done()))
    (score,) = scores_of(rows_of(replay(commits=[history.fifty])))
    trial = score.rows[0].trial
    assert (trial.is_solved, trial.verdict, trial.failing) == (False, verdict, [failing])
    assert score.wrongly_verified == (verdict == "verified")


def test_the_cap_stops_it_with_no_free_model_and_it_resumes(replay, history, models, model, maintainer, owner):
    free = model.provider.offered_models.create(
        name="free", input_usd_per_mtok=0, output_usd_per_mtok=0, context_tokens=100_000
    )
    Budget.objects.update_or_create(organization=owner.organization, defaults={"free_model": free})

    stopped = replay(commits=[history.gifts], models=models[1:], cap_usd=Decimal("0.01"))
    assert ("The cap has" in stopped.job.error["message"], model.calls, spent_on(stopped)) == (True, [], 0)

    resume_replay(replay=stopped, actor=maintainer, cap_usd=Decimal(1))
    run_jobs()
    assert [row.trial.is_solved for row in rows_of(stopped)] == [True]


def test_a_reworded_task_is_all_that_the_model_is_told(replay, history, model):
    model.reply("reword", "Orders at the threshold are charged")
    model.reply("implement", calls(done("Nothing to do.")))

    (row,) = rows_of(replay(commits=[history.fifty], rewords=True))

    assert ["Ship fifty" in call.prompt for call in model.calls] == [True, False]
    assert "Orders at the threshold" in model.calls[1].prompt
    assert (row.trial.is_solved, row.as_data()["verdict"], "Nothing to do." in row.trial.explanation) == (
        False,
        None,
        True,
    )


def test_a_provider_that_fails_in_a_fix_stops_the_replay_and_is_not_held_against_the_model(
    replay, history, model, maintainer
):
    model.reply("implement", RED)
    model.reply("fix", 401, MENDS)
    stopped = replay(commits=[history.fifty])
    assert (stopped.job.state, rows_of(stopped)) == ("failed", [])

    resume_replay(replay=stopped, actor=maintainer)
    run_jobs()
    assert ([row.trial.is_solved for row in rows_of(stopped)], len(model.calls_to("implement"))) == ([True], 1)


def test_at_the_limit_of_turns_the_work_so_far_is_judged(replay, history, model, settings):
    settings.MAX_MODEL_TURNS = 1
    model.reply("implement", calls(edit_files(*SOLVES["fifty"])))
    (row,) = rows_of(replay(commits=[history.fifty]))
    assert (row.trial.is_solved, row.trial.verdict, row.trial.explanation[:10]) == (True, "verified", "Unfinished")


def test_a_commit_that_cannot_be_reworded_is_passed_over(replay, history, model):
    model.reply("reword", " ")
    assert "could not be reworded" in shortfall(replay(commits=[history.fifty], rewords=True))


def test_a_commit_that_touches_a_local_only_file_goes_to_no_hosted_model(replay, history, model):
    Repository.objects.update(local_only="shop/gifts.py")
    assert "may not see" in shortfall(replay(commits=[history.gifts]))
    assert not model.calls


@pytest.mark.django_db(transaction=True)
def test_the_command_stops_at_the_budget_and_goes_on_when_it_is_run_again(repository, history, models, owner, capsys):
    arguments = ["acme/shop", "--commit", history.fifty[:8], "--model", "small", "--model", "coder", "--json"]
    set_monthly_budget(organization=owner.organization, usd=Decimal("0.02"))
    with pytest.raises(Conflict, match=r"goes on from here.*monthly budget"):
        call_command("replay", *arguments)
    capsys.readouterr()
    set_monthly_budget(organization=owner.organization, usd=Decimal(5))

    call_command("replay", *arguments)

    results = json.loads(capsys.readouterr().out)["results"]
    assert {(row["commit"], row["model"], row["solved"], row["verdict"], row["calls"]) for row in results} == {
        (history.fifty, "small", False, "failed", 2),
        (history.fifty, "coder", True, "verified", 1),
    }
    assert all(row["cost_usd"] and row["input_tokens"] and row["output_tokens"] for row in results)
    assert (Replay.objects.count(), Trial.objects.count()) == (1, 2)
    with pytest.raises(Conflict, match=f"{history.docs[:10]} changes no test"):
        call_command("replay", "acme/shop", "--commit", history.docs)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "would cost about \\$1.50"),
        (["--last", "0"], "from 1 to 100"),
        (["--commit=--all"], "has a commit --all"),
        (["--last", "1", "--model", "gpt"], "no model gpt. Choose from: stand-in/coder"),
    ],
)
def test_the_command_names_what_is_wrong(repository, model, owner, arguments, words):
    with pytest.raises(InvalidInput, match=words):
        call_command("replay", "acme/shop", *arguments)


@pytest.mark.parametrize(
    ("solved", "count", "interval"), [(0, 10, (0, 0.278)), (9, 10, (0.596, 0.982)), (1, 1, (0.207, 1))]
)
def test_the_interval_is_wilsons(solved, count, interval):
    assert wilson_interval(solved, count) == pytest.approx(interval, abs=0.001)
