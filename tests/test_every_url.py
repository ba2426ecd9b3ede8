"""Walks every URL as nobody, as an outsider and as each role. A new URL fails here until it is given its role."""

import io
import itertools
import pkgutil
import re
import uuid
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from urllib.parse import unquote

import pytest
from django.contrib import admin
from django.contrib.messages import ERROR, get_messages
from django.core.management import call_command
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, resolve, reverse
from django.utils.html import strip_tags

from agents.chat.models import ChatMessage
from agents.context.models import AgentRules
from agents.gateway.billing.spending import set_monthly_budget
from agents.gateway.models import Operation, RoutingRule
from gitops.models import Change
from quad.accounts.links import create_invitation
from quad.models import AccessLink, Job, Role
from quality.lessons.models import Lesson
from quality.suites.models import SuiteRun
from tests import url_roles
from tests.support.gates import cites
from tests.support.jobs import run_jobs
from tests.support.replies import APPROVE, FIX_SHIPPING, IMPLEMENT, THE_FIX, create, diff
from tests.support.scene import Scene
from tickets.services import create_ticket

PUBLIC = {"healthz", "sign-in", "api/schema", "admin/login/"}
ABOUT_NO_ORGANIZATION = {"api/quality/simplify"}
ONE_TIME_LINKS = {"setup", "invitation", "reset"}
CLOSED_TO_ADMINS = """
    quad/user/ quad/user/add/ quad/organization/add/ quad/membership/add/ quad/apitoken/add/ quad/auditentry/add/
    gitops/repository/add/ agents/budget/add/ agents/creditentry/add/ quad/identityprovider/ quad/identityprovider/add/
"""
VIEWERS_MAY_POST = {"api/search", "api/context"}
FORM_WITH_NO_BUTTON = re.compile(r"<form(?:(?!<button|</form>).)*</form>", re.DOTALL)
AREAS = [import_module(f"tests.url_roles.{found.name}") for found in pkgutil.iter_modules(url_roles.__path__)]
NEEDS = {name: role for area in AREAS for role, names in area.MIN_ROLE.items() for name in names.split()}
POSTING_NEEDS, REQUESTS = {}, {}
for area in AREAS:
    POSTING_NEEDS |= getattr(area, "POSTING_NEEDS", {})
    REQUESTS |= getattr(area, "REQUESTS", {})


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
        "host_id": repository.allowed_hosts.create(name="downloads.example.com").pk,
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


@pytest.fixture
def scene(things, api, model, connect, ticket, teammate):
    other = create_ticket(
        repository=ticket.repository, actor=teammate, title="Again", suggested_files=["shop/shipping.py"]
    )
    model.reply("implement", diff(FIX_SHIPPING, create("a.txt", "a\n"), decisions=cites("FREE_FROM = 50")))
    change = Change.objects.get(pk=api.post(IMPLEMENT, ticket_id=other.key)["message_id"])
    run_jobs()
    numbers = itertools.count()

    def connect_another(files, name="", **fields):
        return connect(files, f"another-{next(numbers)}", **fields | {"cache_key": uuid.uuid4()})

    return Scene(teammate, ticket.repository, ticket, change, api, model, connect_another)


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def proper_request(route, name, things, scene):
    """The URL's parameters, and the fields to send."""
    scene.open_change.refresh_from_db()  # An earlier request is undone in the database only.
    given = REQUESTS.get(name, {})
    given = given(scene) if callable(given) else given
    return things | given, {key: value for key, value in given.items() if key not in parameters_of(route)}


def answers(send, methods=("GET", "POST")):
    """The answer to each method that the URL takes. What a request does is undone before the next."""
    found = {}
    for method in methods:
        with undone():
            found[method] = send(method)
    taken = {method: answer for method, answer in found.items() if answer.status_code != 405}
    assert taken
    return taken


def page_answers(client, url, fields):
    return answers(lambda method: (client.get if method == "GET" else client.post)(url, fields))


def outcome_of(answer):
    if answer.status_code == 302 and answer.url.startswith("/sign-in"):
        return "sent to sign in"
    if errors := [str(message) for message in get_messages(answer.wsgi_request) if message.level == ERROR]:
        return f"refused: {errors}"
    if answer.status_code in (200, 204, 302):
        return "served"
    if answer.status_code == 403:
        return "forbidden"
    return f"{answer.status_code}: {' '.join(strip_tags(answer.text).split())[-200:]}"


def refused_offers(answer, member):
    """The links and buttons on a page that would answer this member with 403."""
    if answer.streaming or "html" not in answer.get("Content-Type", ""):
        return
    html = FORM_WITH_NO_BUTTON.sub("", answer.text)
    for attribute, url in set(re.findall(r'\s(href|action|formaction|hx-get|hx-post)="(/(?:o|admin)/[^"?#]*)', html)):
        name = resolve(unquote(url)).view_name
        need = Role.ADMIN if name.startswith("admin:") else NEEDS[name]
        if not member.has_role(POSTING_NEEDS.get(name, need) if attribute == "hx-post" else need):
            yield name


def test_every_page_has_a_role():
    assert {name for _, name in PAGES} == set(NEEDS) >= set(REQUESTS)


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


def test_to_an_outsider_nothing_of_acmes_exists(things, scene, outsider, client_as):
    client = client_as(outsider)
    for route, name in PAGES:
        names_a_thing = parameters_of(route) != ["org"]
        with undone():
            parameters, fields = proper_request(route, name, things, scene)
            for org in ("acme", "rival") if names_a_thing else ("acme",):
                url = page_url(route, name, parameters, org)
                assert {answer.status_code for answer in page_answers(client, url, fields).values()} == {404}, url
        if not names_a_thing and (response := client.get(page_url(route, name, things, "rival"))).status_code == 200:
            text = b"".join(response).decode()
            assert not any(word in text for word in ("Fifty", "Acme", "teammate@", "stand-in", "shipping")), name


@pytest.mark.parametrize("role", ["viewer", "teammate", "maintainer", "owner"])
def test_each_role_gets_its_pages_and_no_more(things, scene, installed_monaco, role, request, client_as):
    member = request.getfixturevalue(role)
    client, faults = client_as(member), []
    for route, name in PAGES:
        with undone():
            parameters, fields = things, {}
            if member.has_role(NEEDS[name]):
                parameters, fields = proper_request(route, name, things, replace(scene, member=member))
            for method, answer in page_answers(client, page_url(route, name, parameters), fields).items():
                need = POSTING_NEEDS.get(name, NEEDS[name]) if method == "POST" else NEEDS[name]
                if (outcome := outcome_of(answer)) != ("served" if member.has_role(need) else "forbidden"):
                    faults.append(f"{method} {name}: {outcome}")
                faults += [f"{name} offers {offer}" for offer in refused_offers(answer, member)]
        client.cookies.pop("messages", None)
    assert not faults, "\n".join(["See REQUESTS in tests/url_roles/__init__.py.", *faults])


def api_body(things):
    names = {"ticket_id": things["key"], "message_id": things["change_id"], "repository": "shop", "number": 1}
    return names | dict.fromkeys(("title", "query", "message", "instruction"), "Shipping")


def test_the_api_hides_acme_from_an_outsider_and_lets_a_viewer_only_read(things, api_as, outsider, viewer):
    outside, viewing, methods = api_as(outsider), api_as(viewer), ("GET", "POST", "PATCH")
    for route in (route for route in API if route not in ABOUT_NO_ORGANIZATION):
        url, body = filled(route, things), api_body(things)
        for method, answer in answers(partial(outside.send, path=url, body=body), methods).items():
            is_own_list = method == "GET" and not parameters_of(route)
            assert answer.status_code == (200 if is_own_list else 404), (method, route)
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
    closed = {}
    for registered in admin.site._registry:
        base = f"/admin/{registered._meta.app_label}/{registered._meta.model_name}/"
        assert lower.get(base, follow=True).status_code == 403, base
        for url in (base, f"{base}add/"):
            if (status := inside.get(url).status_code) != 200:
                closed[url.removeprefix("/admin/")] = status
            assert not re.search("Acme|stand-in|teammate@|>shop<|>SHOP<", outside.get(url).text), url
        listed = inside.get(base)
        for row in listed.context["cl"].result_list if listed.status_code == 200 else []:
            assert inside.get(f"{base}{row.pk}/change/").status_code == 200, base
            for action in ("change", "delete", "history"):
                assert outside.get(f"{base}{row.pk}/{action}/").status_code == 404, (base, action)
    assert closed == dict.fromkeys(CLOSED_TO_ADMINS.split(), 403)
    assert Client().get("/admin/", follow=True).redirect_chain[-1][0].startswith("/sign-in")


def test_the_openapi_description_is_valid_and_covers_every_call(db, client):
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=io.StringIO())
    described = client.get("/api/schema").json()["paths"]
    assert set(described) == {"/" + re.sub(r"<\w+:(\w+)>", r"{\1}", route) for route in API}
