import json

import pytest
from django.urls import reverse

from agents.pipelines.tasks import start_analysis
from agents.pipelines.test_plans import start_test_plan
from agents.setup.demo.loader import load_sample_project
from gitops.edits import EditRefused
from quality.evidence.models import Evidence
from quality.lessons.services import Wording, add_note
from quality.plans.coverage import NameIndex, coverage_of
from quality.plans.models import TicketPlan
from quality.plans.plan import Plan, read_plan
from quality.plans.services import save_plan
from tests.support.jobs import finish, result_of, run_jobs
from tests.support.replies import analysis
from tickets.services import create_subtask

PLAN = {
    "flows": [{"text": "Order fifty", "budget_seconds": 2}],
    "criteria": [{"kind": "functional", "text": "Fifty is free"}, {"kind": "performance", "text": "It is <b>quick"}],
    "tests": [{"level": "e2e", "name": "test_speed", "checks": "A second", "covers": [2]}],
}


def url(name, key="SHOP-1", org="acme"):
    return reverse("agents:define_tests" if name == "define_tests" else f"quality:{name}", args=[org, key])


def posted(**tables):
    data = {f"{name}-{key}": 0 for name in ("flows", "criteria", "tests") for key in ("TOTAL_FORMS", "INITIAL_FORMS")}
    for name, rows in tables.items():
        data[f"{name}-TOTAL_FORMS"] = len(rows)
        data |= {f"{name}-{n}-{field}": value for n, row in enumerate(rows) for field, value in row.items()}
    return data


def test_define_tests_writes_a_plan_on_the_ticket(ticket, model, client_as, teammate):
    client = client_as(teammate)
    assert "Define tests" in client.get(ticket.get_absolute_url()).text
    model.reply("test_plan", "Let me think.", PLAN)
    client.post(url("define_tests"))
    run_jobs()
    page = client.get(ticket.get_absolute_url()).text
    assert all(words in page for words in ("within 2 s", "It is &lt;b&gt;quick", "End to end", "covers 2"))
    assert "shop/shipping.py" in ticket.test_plan.derived_from
    again = client.post(url("define_tests"))
    assert (again.status_code, "has a test plan already" in again.text) == (409, True)


def test_the_sample_tickets_have_recorded_plans(acme, teammate):
    for ticket in load_sample_project(acme).tickets.all():
        assert result_of(start_test_plan(ticket=ticket, actor=teammate))["tests"]
        assert ticket.test_plan.is_recorded


def test_no_usable_plan_fails_the_job_and_says_what_to_do(ticket, model, teammate):
    job = finish(start_test_plan(ticket=ticket, actor=teammate))
    assert (job.error_status, len(model.calls)) == (422, 3)
    assert "no usable test plan" in job.error["message"]


def test_a_plan_written_in_the_meantime_stays(ticket, model, teammate):
    model.reply("test_plan", PLAN)
    job = start_test_plan(ticket=ticket, actor=teammate)
    save_plan(ticket=ticket, plan=Plan(criteria=["Mine"]), actor=teammate)
    assert [criterion["text"] for criterion in result_of(job)["criteria"]] == ["Mine"]


def test_removing_a_criterion_renumbers_what_the_tests_cover(ticket, client_as, teammate):
    criteria = [{"kind": "functional", "text": text} for text in ("", "Second", "Third")]
    tests = [{"level": "unit", "name": "test_it", "covers": "1, 3"}, {"level": "unit", "name": ""}]
    client = client_as(teammate)
    client.post(url("edit_test_plan"), posted(criteria=criteria, tests=tests))
    plan = TicketPlan.objects.get().plan
    assert ([one.text for one in plan.criteria], [test.covers for test in plan.tests]) == (["Second", "Third"], [[2]])
    client.post(url("delete_test_plan"))
    assert not TicketPlan.objects.exists()


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ({"name": "t", "covers": "9"}, "numbers of criteria"),
        ({"checks": "It"}, "Give the test a name"),
        ({}, "at least"),
    ],
)
def test_a_bad_plan_is_refused_and_nothing_typed_is_lost(ticket, client_as, teammate, test, words):
    data = posted(flows=[{"text": "Kept flow"}], tests=[{"level": "unit", **test}])
    page = client_as(teammate).post(url("edit_test_plan"), data).text
    assert words in page
    assert "Kept flow" in page
    assert not TicketPlan.objects.exists()


def test_a_colleagues_plan_is_shown_before_it_is_replaced(ticket, client_as, teammate, owner):
    client, mine = client_as(teammate), posted(criteria=[{"kind": "functional", "text": "Mine"}])
    opened = client.get(url("edit_test_plan")).context["version"]
    save_plan(ticket=ticket, plan=Plan(criteria=["Theirs"]), actor=owner)

    shown = client.post(url("edit_test_plan"), mine | {"version": opened})

    assert all(words in shown.text for words in ("Owner changed the plan", "Criterion: Theirs", "Mine"))
    assert TicketPlan.objects.get().plan.criteria[0].text == "Theirs"
    client.post(url("edit_test_plan"), mine | {"version": shown.context["version"]})
    assert TicketPlan.objects.get().plan.criteria[0].text == "Mine"


def test_only_developers_of_the_organization_write_plans(ticket, client_as, viewer, outsider):
    for name in ("define_tests", "edit_test_plan", "delete_test_plan"):
        assert client_as(viewer).post(url(name)).status_code == 403
        assert client_as(outsider).post(url(name, org="rival")).status_code == 404


def test_guidance_reaches_subtasks_and_leaves_the_analysis_cache_alone(ticket, model, teammate):
    save_plan(ticket=ticket, plan=read_plan(json.dumps(PLAN)), actor=teammate)
    add_note(wording=Wording("Shipping cost is in cents"), scope=None, actor=teammate)
    subtask = create_subtask(parent=ticket, actor=teammate, title="Shipping cost at fifty")
    model.reply("analyze", analysis())
    for _ in range(2):
        result_of(start_analysis(ticket=subtask, actor=teammate))
    (call,) = model.calls
    assert all(words in call.prompt for words in ("for the larger ticket", "(within 2 s)", "Shipping cost is in cents"))


def test_a_plan_from_a_file_that_may_not_be_sent_stays_out_of_prompts(ticket, model, teammate, repository):
    TicketPlan.objects.create(ticket=ticket, content=PLAN, derived_from=["secret.pem"])
    model.reply("analyze", analysis())
    result_of(start_analysis(ticket=ticket, actor=teammate))
    assert "Fifty is free" not in model.calls[0].prompt


def test_a_reply_is_read_leniently_but_needs_criteria():
    plan = read_plan('{"criteria": ["A", "B"], "flows": 3, "tests": [7, {"name": "t", "covers": ["2", 9, "x"]}]}')
    assert (plan.flows, [test.covers for test in plan.tests]) == ([], [[2]])
    with pytest.raises(EditRefused, match="criteria"):
        read_plan('{"criteria": [7, "B"]}')


@pytest.mark.parametrize(
    ("planned", "ran", "is_found"),
    [
        ("test_adds_tax", "tests/test_cart.py::TestCart::test_adds_tax[0.5-a/b]", True),
        ("tests/test_cart.py::test_adds_tax", "tests/test_cart.py::test_adds_tax", True),
        ("adds tax", "src/cart.test.js::Cart > adds tax", True),
        ("rounds 0.5 up", "src/cart.test.js::Cart > rounds 0.5 up", True),
        ("test_adds_tax", "src/test/java/CartTest.java::addsTax()", True),
        ("TestAddsTax", "cart_test.go::TestAddsTax/empty_cart", True),
        ("test_tax", "tests/test_cart.py::test_adds_tax", False),
        ("test_tax", "tests/test_tax.py::test_other", False),
        ("tests/test_tax.py::test_adds_tax", "tests/test_cart.py::test_adds_tax", False),
        ("!", "tests/test_cart.py::test_adds_tax", False),
    ],
)
def test_planned_names_find_the_tests_that_ran(planned, ran, is_found):
    assert NameIndex([ran]).find(planned) == [ran] * is_found


def test_one_failing_case_leaves_a_criterion_unmet():
    evidence = Evidence(passing_tests=["t.py::test_it[1]"], already_failing=["t.py::test_it[2]"])
    (row,) = coverage_of(Plan(criteria=["It"], tests=[{"name": "test_it", "covers": 1}]), evidence)
    assert (row.is_met, row.failing) == (False, ["t.py::test_it[2]"])
