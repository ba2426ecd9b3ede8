"""Walks every URL as nobody, as an outsider and as each role. A new URL fails here until it is given its role."""

import io
import pkgutil
import re
from importlib import import_module

import pytest
from django.contrib import admin
from django.core.management import call_command
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse

from agents.chat.models import ChatMessage
from agents.gateway.models import Operation, RoutingRule
from agents.money.spending import set_monthly_budget
from agents.pipelines.models import AgentRules
from gitops.models import Change
from quad.accounts.links import create_invitation
from quad.models import AccessLink, Job, Role
from quality.lessons.models import Lesson
from quality.suites.models import SuiteRun
from tests import url_roles
from tests.support.jobs import run_jobs
from tests.support.replies import APPROVE, IMPLEMENT, THE_FIX

PUBLIC = {"healthz", "sign-in", "api/schema", "admin/login/"}
ABOUT_NO_ORGANIZATION = {"api/quality/simplify"}
ONE_TIME_LINKS = {"setup", "invitation", "reset"}
LEAST_ROLE = {
    Role.VIEWER: """
        inbox settings account new_token revoke_token jobs:detail jobs:events
        gitops:repositories gitops:repository gitops:file gitops:pull_requests gitops:pull_request
        tickets:board tickets:list tickets:detail
        indexing:search indexing:status indexing:skipped indexing:codemap
        quality:evidence quality:test_log quality:overview quality:lessons quality:lesson quality:suites
        agents:chat agents:conversation agents:chat_panel agents:chat_files agents:chat_events
        agents:ticket_panel agents:test_plan agents:next_steps agents:review agents:answer agents:map_summaries
        agents:usage agents:operations agents:operations_csv agents:operation
    """,
    Role.DEVELOPER: """
        jobs:cancel jobs:resume gitops:fetch indexing:reindex
        tickets:new tickets:edit tickets:move tickets:comment tickets:add_subtask tickets:reorder tickets:remove
        quality:validate quality:agree_to_setup quality:add_lesson quality:check_setup
        agents:chat_send agents:chat_delete agents:chat_start agents:chat_stop agents:chat_resume
        agents:analyze agents:implement agents:open_pull_request agents:start_over
        agents:define_tests agents:edit_test_plan agents:delete_test_plan
        agents:refactor agents:refactor_survey agents:fix agents:update_docs agents:save_correction
        agents:approve agents:reject agents:revise agents:rebase agents:regenerate agents:drop
        agents:comment agents:delete_comment agents:ask agents:summarize_map
    """,
    Role.MAINTAINER: """
        gitops:connect gitops:settings gitops:disconnect gitops:merge indexing:ignore agents:remove_map_summaries
        quality:edit_lesson quality:lesson_standing quality:split_lesson
        quality:new_suite quality:edit_suite quality:remove_suite quality:remove_variable
    """,
    Role.ADMIN: """
        invite withdraw_invitation change_role offer_reset remove_member
        agents:guide agents:guide_test agents:load_sample
    """,
}
AREAS = [import_module(f"tests.url_roles.{found.name}") for found in pkgutil.iter_modules(url_roles.__path__)]
TABLES = [LEAST_ROLE, *(area.LEAST_ROLE for area in AREAS)]
NEEDS = {name: role for table in TABLES for role, names in table.items() for name in names.split()}
# Viewers may open these pages, but not send their forms.
POSTING_NEEDS = {"quality:suites": Role.MAINTAINER}
# A developer may do these to their own things only.
OWN_THINGS_ONLY = {"agents:chat_delete"}
VIEWERS_MAY_POST = {"api/search", "api/context"}
for area in AREAS:
    POSTING_NEEDS |= getattr(area, "POSTING_NEEDS", {})
    OWN_THINGS_ONLY |= getattr(area, "OWN_THINGS_ONLY", set())
    VIEWERS_MAY_POST |= getattr(area, "VIEWERS_MAY_POST", set())


def walk(patterns, prefix="", namespace=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from walk(pattern.url_patterns, route, f"{pattern.namespace}:" if pattern.namespace else namespace)
        else:
            yield route, namespace + (pattern.name or "")


ROUTES = list(walk(get_resolver().url_patterns))
PAGES = [(route, name) for route, name in ROUTES if route.startswith("o/")]
API = [route for route, _ in ROUTES if route.startswith("api/") and route not in PUBLIC]


def parameters_of(route):
    return re.findall(r"<(?:\w+:)?(\w+)>", route)


@pytest.fixture
def things(api, model, ticket, teammate, owner, acme):
    """One of everything, in Acme, by the name that URLs give it."""
    model.reply("implement", THE_FIX)
    model.reply("chat", "It is in shop/shipping.py.")
    api.post(APPROVE, message_id=api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"], create_pr=True)
    api.post("/api/ai/chat", repository="shop", message="Where is shipping?")
    create_invitation(organization=acme, email="new@example.com", role="viewer", actor=owner)
    change, repository = Change.objects.get(), ticket.repository
    answer = ChatMessage.objects.get(role="assistant")
    lesson = Lesson.objects.create(organization=acme, problem="Acme's own problem", origin="note")
    comment = change.files.get().comments.create(side="new", line=1, body="Why?", author=teammate.user)
    run_jobs()
    found = {
        "repository": "shop",
        "path": "shop/tax.py",
        "key": ticket.key,
        "number": 1,
        "change_id": change.pk,
        "comment_id": comment.pk,
        "job_id": Job.objects.get(kind="agents.implement").pk,
        "operation_id": Operation.objects.first().pk,
        "provider_id": model.provider.pk,
        "conversation_id": answer.conversation_id,
        "message_id": answer.pk,
        "link_id": AccessLink.objects.get().pk,
        "member_id": teammate.pk,
        "token_id": teammate.tokens.get().pk,
        "lesson_id": lesson.pk,
        "occurrence_id": lesson.occurrences.create(problem="Once", origin="note").pk,
        "run_id": SuiteRun.objects.create(repository=repository, is_sandboxed=True, seconds=1).pk,
        "setting_id": repository.suite_settings.create(test_command="true").pk,
        "variable_id": repository.test_variables.create(name="MODE").pk,
    }
    for area in AREAS:
        if hasattr(area, "more_things"):
            found |= area.more_things(repository=repository, ticket=ticket, change=change, member=teammate)
    return found


def page_url(route, name, things, org="acme"):
    return reverse(name, kwargs={key: (things | {"org": org})[key] for key in parameters_of(route)})


def filled(route, things):
    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda found: str(things.get(found[1], "1")), route)


def statuses(send, methods=("GET", "POST")):
    """The status of each method that the URL takes. What a request does is undone before the next."""
    found = {}
    for method in methods:
        with transaction.atomic():
            found[method] = send(method).status_code
            transaction.set_rollback(True)
    return {method: status for method, status in found.items() if status != 405}


def test_every_page_has_a_role():
    assert {name for _, name in PAGES} == set(NEEDS)


def test_nobody_gets_in_without_signing_in(things, client):
    for route, name in PAGES:
        for method in ("GET", "POST"):
            assert client.generic(method, page_url(route, name, things)).url.startswith("/sign-in"), name
    for route in API:
        assert {client.generic(method, filled(route, things)).status_code for method in ("GET", "POST")} == {401}, route
    for route, name in ROUTES:
        if not route.startswith(("o/", "api/")) and route not in PUBLIC and "^" not in route:
            expected = 404 if name in ONE_TIME_LINKS else 405 if name == "webhook" else 302
            assert client.get(filled(route, things)).status_code == expected, route


def test_a_webhook_needs_its_signature_and_no_session_stands_in_for_it(things, owner, client_as):
    assert client_as(owner).post("/webhooks/acme/shop", {}, "application/json").status_code == 401


def test_to_an_outsider_nothing_of_acmes_exists(things, outsider, client_as):
    client = client_as(outsider)
    for route, name in PAGES:
        names_a_thing = parameters_of(route) != ["org"]
        for org in ("acme", "rival") if names_a_thing else ("acme",):
            url = page_url(route, name, things, org)
            assert set(statuses(lambda method, url=url: client.generic(method, url)).values()) == {404}, url
        if not names_a_thing and (response := client.get(page_url(route, name, things, "rival"))).status_code == 200:
            text = b"".join(response).decode()
            assert not any(word in text for word in ("Fifty", "Acme", "teammate@", "stand-in", "shipping")), name


@pytest.mark.parametrize("role", ["viewer", "teammate", "maintainer", "owner"])
def test_each_role_gets_its_pages_and_no_more(things, role, request, client_as):
    member = request.getfixturevalue(role)
    client = client_as(member)
    for route, name in PAGES:
        url = page_url(route, name, things)
        for method, status in statuses(lambda method, url=url: client.generic(method, url)).items():
            need = POSTING_NEEDS.get(name, NEEDS[name]) if method == "POST" else NEEDS[name]
            if not member.has_role(need):
                assert status == 403, (method, name)
            elif name not in OWN_THINGS_ONLY:
                assert status != 403, (method, name)
                assert status < 500, (method, name)


def api_body(things):
    names = {"ticket_id": things["key"], "message_id": things["change_id"], "repository": "shop", "number": 1}
    return names | dict.fromkeys(("title", "query", "message", "instruction"), "Shipping")


def test_the_api_hides_acme_from_an_outsider_and_lets_a_viewer_only_read(things, api_as, outsider, viewer):
    outside, viewing, methods = api_as(outsider), api_as(viewer), ("GET", "POST", "PATCH")
    for route in (route for route in API if route not in ABOUT_NO_ORGANIZATION):
        url, body = filled(route, things), api_body(things)
        for method, status in statuses(
            lambda method, url=url, body=body: outside.send(method, url, body), methods
        ).items():
            is_own_list = method == "GET" and not parameters_of(route)
            assert status == (200 if is_own_list else 404), (method, route)
            assert not is_own_list or not outside.get(url).get("count"), route
        for method in set(methods) & set(viewing.send("OPTIONS", url)["Allow"].split(", ")):
            expected = 200 if method == "GET" or route in VIEWERS_MAY_POST else 403
            assert viewing.send(method, url, body).status_code == expected, (method, route)


def test_the_admin_shows_an_admin_their_own_organization_only(
    things, acme, owner, outsider, maintainer, model, client_as
):
    AgentRules.objects.create(organization=acme, text="Acme's rules")
    RoutingRule.objects.create(organization=acme, activity="chat", model=model.provider.offered_models.get())
    set_monthly_budget(acme, 50)
    inside, outside, lower = client_as(owner), client_as(outsider), client_as(maintainer)
    for registered in admin.site._registry:
        base = f"/admin/{registered._meta.app_label}/{registered._meta.model_name}/"
        assert lower.get(base, follow=True).status_code == 403, base
        for url in (base, f"{base}add/"):
            assert inside.get(url).status_code in (200, 403), url
            assert not re.search("Acme|stand-in|teammate@|>shop<|>SHOP<", outside.get(url).text), url
        listed = inside.get(base)
        for row in listed.context["cl"].result_list if listed.status_code == 200 else []:
            assert inside.get(f"{base}{row.pk}/change/").status_code == 200, base
            for action in ("change", "delete", "history"):
                assert outside.get(f"{base}{row.pk}/{action}/").status_code == 404, (base, action)
    assert Client().get("/admin/", follow=True).redirect_chain[-1][0].startswith("/sign-in")


def test_the_openapi_description_is_valid_and_covers_every_call(db, client):
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=io.StringIO())
    described = client.get("/api/schema").json()["paths"]
    assert set(described) == {"/" + re.sub(r"<\w+:(\w+)>", r"{\1}", route) for route in API}
