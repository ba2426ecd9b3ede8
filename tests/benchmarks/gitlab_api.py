"""Checks the GitLab stand-in, and what QUAD sends it, against GitLab's own description of its API.

    GITLAB_OPENAPI=FILE bin/quad test -n0 -s tests/benchmarks/gitlab_api.py

FILE is a copy of doc/api/openapi/openapi_v3.yaml from GitLab's repository.
"""

import os
import re
from pathlib import Path

import yaml
from jsonschema import Draft7Validator

from gitops.forges import LineNote, forge_for
from gitops.forges.gitlab import schemas
from gitops.mirrors.mirror import Identity
from gitops.models import Outcome
from tests.support.forges.fixtures import connect_hosted, gitlab, poll  # noqa: F401
from tests.support.forges.gitlab import ROOT
from tests.support.forges.gitlab_shapes import refusal

ENTITIES = {
    schemas.Branch: "Branch",
    schemas.Commit: "CommitDetail",
    schemas.DiffRefs: "DiffRefs",
    schemas.Discussion: "Discussion",
    schemas.FileDiff: "Diff",
    schemas.Issue: "Issue",
    schemas.Job: "CiBridge",
    schemas.LabelEvent: "ResourceLabelEvent",
    schemas.Member: "Member",
    schemas.MergeRequest: "MergeRequest",
    schemas.Metadata: "Metadata",
    schemas.Note: "Note",
    schemas.Pipeline: "CiPipelineBasic",
    schemas.Project: "ProjectWithAccess",
    schemas.Token: "PersonalAccessToken",
    schemas.Version: "MergeRequestDiffFull",
}
# Here the stand-in does as GitLab's clients expect, and not as the description says. QUAD takes either.
KNOWN_DIFFERENCES = {
    "getApiV4ProjectsIdMembersAllUserId: $.access_level is not string",
    "postApiV4ProjectsIdStatusesSha: status 201",
}


def strict(node):
    """No field may be made up. The description does not say reliably which may be null, so any may."""
    if isinstance(node, list):
        return [strict(item) for item in node]
    if not isinstance(node, dict):
        return node
    schema = {key: strict(value) for key, value in node.items()}
    if not isinstance(node.get("type"), str) or "in" in node:
        return schema
    return schema | {"type": [node["type"], "null"]} | ({"additionalProperties": False} if "properties" in node else {})


class Description:
    def __init__(self):
        self.spec = strict(yaml.load(Path(os.environ["GITLAB_OPENAPI"]).read_text(), yaml.CSafeLoader))
        self.validator = Draft7Validator(self.spec)

    def operation(self, request):
        def fits(template):
            return re.fullmatch(re.sub(r"\\{\w+\\}", "[^/]+", re.escape(template)), request.path)

        paths = [path for path in filter(fits, self.spec["paths"]) if request.verb.lower() in self.spec["paths"][path]]
        return self.spec["paths"][min(paths, key=lambda template: template.count("{"))][request.verb.lower()]

    def faults(self, value, schema):
        for error in self.validator.evolve(schema=schema).iter_errors(value):
            cause = f"is not {error.validator_value[0]}" if error.validator == "type" else error.message[-200:]
            yield f"{re.sub(r'[0-9]+', '', error.json_path)} {cause}"

    def faults_in(self, request, reply):
        operation = self.operation(request)
        parameters = {found["name"]: found["schema"] for found in operation.get("parameters", [])}
        for name, value in request.query.items():
            yield from self.faults(int(value) if "integer" in parameters[name]["type"] else value, parameters[name])
        if reply.status >= 400:  # The description gives no refusal a body, and the probes are wrong on purpose.
            return
        if request.content:
            yield from self.faults(request.body, operation["requestBody"]["content"]["application/json"]["schema"])
        successes = {int(status): answer for status, answer in operation["responses"].items() if int(status) < 300}
        if reply.status not in successes:
            yield f"status {reply.status}"
        if not isinstance(reply.body, bytes):
            yield from self.faults(reply.body, successes[min(successes)]["content"]["application/json"]["schema"])


def make_every_call(gitlab, connect_hosted):  # noqa: F811
    gitlab.commit({".gitlab-ci.yml": "spec: {inputs: {environment: {}}}\n---\nbuild: {script: make}\n"})
    head = gitlab.commit({"NOTES": "A fix\n", ".gitlab-ci.yml": "deploy: {script: $QUAD_ENVIRONMENT}"}, branch="fix")
    connect_hosted(gitlab, name="as-developer", new_token=gitlab.new_token(gitlab.new_account()))
    forge = forge_for(repository := connect_hosted(gitlab))
    number = forge.create_pull_request("fix", "A fix", "Why").number
    forge.create_pull_request("fix", "Again", "")
    forge.update_pull_request(number, "A fix", "Why")
    forge.close_pull_request(number)
    forge.reopen_pull_request(number)
    gitlab.open_from_fork({"NOTES": "Mine"}, by=gitlab.new_account())
    gitlab.review(number, "No", [("NOTES", 1, "Why?")], by=gitlab.new_account(), stance="changes_requested")
    forge.post_review(number, head, "Summary", [LineNote("NOTES", 1, "Here")])
    merged = gitlab.git("commit-tree", "fix^{tree}", "-p", "main", "-p", head, "-m", "Merged result")
    parent, child = gitlab.add_pipeline(merged, "refs/merge-requests/1/merge"), gitlab.add_pipeline(merged)
    gitlab.add_check(merged, "test", "failure", "It broke", pipeline=child)
    gitlab.add_check(merged, "trigger", "failure", pipeline=parent, child=child)
    poll(repository)
    for outcome in Outcome:
        forge.post_status(head, outcome, "The verdict", "https://quad.example.com/")
    forge.reply(repository.pull_requests.get(number=number).feedback.filter(kind="line_comment").first(), "Because")
    for check in forge.list_checks(head, number):
        forge.check_log(check.forge_id)
    gitlab.script(refusal(403, "403 Forbidden"))  # Of the search for users.
    forge.can_write("acme")
    issue = gitlab.open_issue("A bug", "Its text", ["bug"])
    gitlab.attach_image(issue, b"PNG")
    forge.download_image(forge.list_images(issue)[0], 10)
    forge.comment_on_issue(issue, "Hello")
    forge.list_images(issue, forge.list_comments(issue)[0].forge_id)
    forge.list_label_events(issue)
    forge.list_issues(changed_since=repository.followed_since)
    for branch in ("main", "fix"):
        forge.get_run(forge.dispatch("deployment", branch, {"environment": "dev"}))
    forge.recent_dispatches("deployment", "fix")
    gitlab.allow_only_squashing()
    forge_for(repository).merge(number, head, Identity("M", "m@example.com"), onto=gitlab.git("rev-parse", "main"))


def test_requests_and_replies_fit_gitlabs_description(gitlab, connect_hosted):  # noqa: F811
    make_every_call(gitlab, connect_hosted)
    for verb, pattern, _ in gitlab.routes:
        assert any(re.fullmatch(ROOT + pattern, one.path) for one in gitlab.requests if one.verb == verb), pattern
    description = Description()
    checked = [(description.operation(request)["operationId"], request, reply) for request, reply in gitlab.exchanges]
    faults = {f"{name}: {fault}" for name, request, reply in checked for fault in description.faults_in(request, reply)}
    for schema, entity in ENTITIES.items():
        described = description.spec["components"]["schemas"][f"APIEntities{entity}"]["properties"]
        faults |= {f"{entity} has no {name}" for name in schema.model_fields.keys() - described.keys()}
    assert faults <= KNOWN_DIFFERENCES, "\n".join(sorted(faults))
    print(f"{len(checked)} exchanges, {len({name for name, *_ in checked})} operations")

    request, reply = next((request, reply) for _, request, reply in checked if request.path.endswith("/merge"))
    reply.body["made_up"] = 1
    assert list(description.faults_in(request, reply))
