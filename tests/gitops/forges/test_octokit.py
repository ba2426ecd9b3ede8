"""Checks against GitHub's own description and examples, which are not part of QUAD. See docs/benchmarks.md."""

import json
import re
from collections import Counter

import pytest
from jsonschema import Draft7Validator, FormatChecker

from gitops.forges import ForgeError, LineNote, forge_for
from gitops.forges.github.schemas import THREADS_QUERY
from gitops.mirrors.mirror import Identity
from gitops.models import Delivery, Outcome
from quad.models import Job
from tests.support.forges.fixtures import poll
from tests.support.forges.webhooks import deliver, expect_webhooks
from tests.support.jobs import run_jobs
from tests.support.npm import read_from_package

pytestmark = pytest.mark.slow

FOLLOWED = """
    push create delete pull_request pull_request_review pull_request_review_comment pull_request_review_thread
    issues issue_comment status check_run check_suite workflow_run workflow_job
"""


def as_json_schema(node):
    """OpenAPI 3.0 says `nullable` where JSON Schema has a type."""
    if isinstance(node, list):
        return [as_json_schema(item) for item in node]
    if not isinstance(node, dict):
        return node
    schema = {key: as_json_schema(value) for key, value in node.items()}
    return {"if": {"type": "null"}, "else": schema} if node.get("nullable") is True else schema


class Description:
    def __init__(self):
        self.spec = as_json_schema(
            json.loads(read_from_package("@octokit/openapi@24.0.0", "generated/api.github.com.json"))
        )
        self.validator = Draft7Validator(self.spec, format_checker=FormatChecker())

    def resolved(self, node):
        while "$ref" in node:
            _, _, kind, name = node["$ref"].split("/")
            node = self.spec["components"][kind][name]
        return node

    def operation(self, request):
        parts = request.path.removeprefix("/api/v3").split("/")

        def fits(template):
            pairs = zip(template.split("/"), parts, strict=True)
            return template.count("/") + 1 == len(parts) and all(
                wanted == part or "{" in wanted for wanted, part in pairs
            )

        paths = filter(fits, self.spec["paths"])
        return self.spec["paths"][min(paths, key=lambda template: template.count("{"))][request.verb.lower()]

    def faults(self, value, schema):
        for error in self.validator.evolve(schema=schema).iter_errors(value):
            yield f"{error.json_path}: {error.message[-200:]}"

    def faults_in(self, request, reply):
        operation = self.operation(request)
        parameters = {found["name"]: found["schema"] for found in map(self.resolved, operation.get("parameters", []))}
        for name, value in request.query.items():
            is_number = self.resolved(parameters[name]).get("type") == "integer"
            yield from self.faults(int(value) if is_number else value, parameters[name])
        if request.content:
            schema = self.resolved(operation["requestBody"]["content"]["application/json"]["schema"])
            yield from self.faults(request.body, schema)
            yield from (
                f"unknown field {name}"
                for name in request.body.keys() - schema.get("else", schema)["properties"].keys()
            )
        if str(reply.status) not in operation["responses"]:
            if reply.status < 400:  # The description lists only some of each call's refusals.
                yield f"status {reply.status}"
        elif content := self.resolved(operation["responses"][str(reply.status)]).get("content"):
            yield from self.faults(reply.body, content["application/json"]["schema"])


def make_every_call(github, connect_hosted):
    github.commit({".github/workflows/deploy.yml": "on: {workflow_dispatch: {inputs: {environment: {}}}}"})
    head = github.commit({"NOTES": "A fix\n"}, branch="fix")
    as_person, repository = (
        forge_for(connect_hosted(github, name="by-token")),
        connect_hosted(github, **github.install_app()),
    )
    forge = forge_for(repository)
    as_person.own_account()
    forge.shortcomings()
    number = forge.create_pull_request("fix", "A fix", "Why", draft=False).number
    forge.create_pull_request("fix", "Again", "")
    forge.update_pull_request(number, "A fix", "Why")
    github.open_from_fork({"NOTES": "Mine"}, by=github.new_account())
    github.review(number, "No", [("NOTES", 1, "Why?")], by=github.new_account(), stance="changes_requested")
    github.review(number, "Unsent", stance="unsent")
    github.add_check(head, "test", "failure", "It broke")
    github.add_check(head, "scan", None, "Looking", app="scanner")
    forge.post_status(head, Outcome.PASSED, "Verified", "https://quad.example.com/")
    forge.comment(number, "Hello")
    for line in (1, 99):
        forge.post_review(number, head, "Summary", [LineNote("NOTES", line, "Here")])
    poll(repository)
    forge.reply(repository.pull_requests.get(number=number).feedback.filter(kind="line_comment").first(), "Because")
    forge.list_feedback(number)
    for check in forge.list_checks(head):
        forge.check_log(check.forge_id)
    issue = forge.get_issue(github.open_issue("A bug", "Its text", ["bug"])).number
    forge.list_label_events(issue)
    forge.list_images(issue)
    forge.list_images(issue, str(github.comment_on_issue(issue, "See")))
    forge.close_pull_request(number)
    forge.reopen_pull_request(number)
    forge.list_issues(changed_since=repository.followed_since)
    forge.list_workflows()
    run = forge.dispatch("deploy.yml", "fix", {"environment": "dev"})
    github.finish_run("failure", "It broke")
    github.names_its_runs = False
    forge.dispatch("deploy.yml", "fix", {})
    forge.recent_dispatches("deploy.yml", "fix")
    forge.run_log(forge.get_run(run).id)
    github.methods_of_branch = {"squash"}
    forge.merge(number, head, Identity("Maintainer", "maintainer@example.com"), onto=github.git("rev-parse", "main"))
    poll(repository)
    github.grants[github.token].reads = ("actions",)
    as_person.list_checks(head)
    with pytest.raises(ForgeError):
        forge.get_pull_request(99)


def test_requests_and_replies_fit_githubs_description(github, connect_hosted):
    make_every_call(github, connect_hosted)
    for verb, pattern, *_ in github.routes:
        asked = (request.path for request in github.requests if request.verb == verb)
        assert any(re.fullmatch(f"/api/v3/repos/acme/shop{pattern}", path) for path in asked), pattern
    description = Description()
    exchanges = [(request, reply) for request, reply in github.exchanges if request.path != "/api/graphql"]
    checked = [(description.operation(request)["operationId"], request, reply) for request, reply in exchanges]
    faults = {f"{name}: {fault}" for name, request, reply in checked for fault in description.faults_in(request, reply)}
    assert not faults, "\n".join(sorted(faults))
    print(f"{len(checked)} exchanges, {len({name for name, *_ in checked})} operations")

    request, reply = next((request, reply) for name, request, reply in checked if name == "pulls/get")
    reply.body = reply.body | {"head": {}}
    assert list(description.faults_in(request, reply))


def test_the_query_for_threads_fits_githubs_graphql_schema():
    schema = json.loads(read_from_package("@octokit/graphql-schema@15.26.1", "schema.json"))
    types = {
        kind["name"]: {field["name"]: field for field in kind["fields"] or ()} for kind in schema["__schema"]["types"]
    }
    within, last = [], "Query"
    for word, arguments in re.findall(r"(\w+|[{}])(?:\(([^)]*)\))?", THREADS_QUERY)[1:]:
        if word == "{":
            within.append(last)
        elif word == "}":
            within.pop()
        else:
            field = types[within[-1]][word]
            assert set(re.findall(r"(\w+):", arguments)) <= {argument["name"] for argument in field["args"]}
            kind = field["type"]
            while kind["ofType"]:
                kind = kind["ofType"]
            last = kind["name"]
    assert last == "BigInt"


def test_every_example_payload_is_taken(github, connect_hosted):
    github.commit({"NOTES": "A fix"}, branch="fix")
    repository, outcomes = connect_hosted(github), Counter()
    expect_webhooks(repository)
    for event in json.loads(read_from_package("@octokit/webhooks-examples@7.6.1", "api.github.com/index.json")):
        for payload in event["examples"]:
            assert deliver(repository, event["name"], payload, as_form=True).status_code in (200, 202)
            if "repository" in payload:  # Now as if it were about this one.
                payload["repository"]["full_name"] = "acme/shop"
            outcome = deliver(repository, event["name"], payload).json()["data"]["delivery"]
            is_tag = payload.get("ref_type") == "tag" or str(payload.get("ref")).startswith("refs/tags/")
            assert outcome == ("queued" if event["name"] in FOLLOWED.split() and not is_tag else "ignored"), event[
                "name"
            ]
            outcomes[outcome] += 1
    template = github.pulls[github.open_pull_request("fix")]
    numbers = {hint["number"] for hint in Delivery.objects.exclude(job=None).values_list("hint", flat=True)} - {0}
    github.pulls |= {number: template | {"number": number} for number in numbers}
    run_jobs()
    assert set(Job.objects.values_list("state", flat=True)) == {"done"}
    assert set(repository.pull_requests.values_list("number", flat=True)) == numbers
    print(dict(outcomes))
