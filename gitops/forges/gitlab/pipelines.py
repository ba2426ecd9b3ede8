"""Pipelines: as a commit's checks, and as builds and deployments."""

import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, ClassVar

import yaml

from gitops.forges.base import OWN_STATUS, Refused
from gitops.forges.gitlab.client import GitLabClient, if_offered
from gitops.forges.gitlab.schemas import Commit, Job, Metadata, Pipeline, Status
from gitops.forges.hosted.errors import Refusal
from gitops.forges.hosted.forge import segment, status_text
from gitops.forges.values import ForgeCheck, ForgeRun, Workflow
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Outcome, PullRequest

# A project has one pipeline. QUAD calls it a deployment when it gives it an environment.
BUILD, DEPLOYMENT = "pipeline", "deployment"
CONFIGURATION = ".gitlab-ci.yml"
VARIABLE = "QUAD_ENVIRONMENT"
RECENT_RUNS = 20
PIPELINE_PAUSES = (1, 2, 3)  # Seconds before each further look.
INPUTS_SINCE = (18, 1)
NO_PIPELINE = "The project's pipeline has not run."

# A status joins the pipeline, so tests that could not be run must neither pass it nor fail it.
_STATES = {Outcome.PENDING: "running", Outcome.PASSED: "success", Outcome.FAILED: "failed", Outcome.SKIPPED: "skipped"}
_LOG_MARKS = re.compile(r"^\d\d[OE][ +]|section_(?:start|end):\d+:[^\r\n]*\r", re.MULTILINE)


def _latest(statuses: Iterable[Status]) -> list[Status]:
    return list({status.name: status for status in sorted(statuses, key=lambda status: status.id)}.values())


def _configuration(tree: Tree) -> bytes:
    return tree.get(CONFIGURATION, b"")


def _declares_input(configuration: bytes) -> bool:
    with suppress(yaml.YAMLError, StopIteration, KeyError, TypeError, ValueError, RecursionError):
        return "environment" in next(yaml.safe_load_all(configuration))["spec"]["inputs"]
    return False


class Pipelines(GitLabClient):
    pull_request_ref: ClassVar[str] = "refs/merge-requests/{}/head"
    status_joins_pipeline: ClassVar[bool] = True
    workflow_help: ClassVar[str] = (
        f"Add {CONFIGURATION}. To deploy with it, declare an input named “environment” there, "
        f"or use the variable {VARIABLE}."
    )

    # Checks

    def _statuses(self, commit: str) -> list[Status]:
        with if_offered():
            return list(self._list(Status, f"/repository/commits/{segment(commit)}/statuses"))
        return []

    def _jobs(self, pipeline_id: int, kind: str = "jobs") -> list[Job]:
        with if_offered():
            return sorted(self._list(Job, f"/pipelines/{pipeline_id}/{kind}"), key=lambda job: job.id)
        return []

    def _tests(self, pipeline: Pipeline, commit: str) -> bool:
        """A build or a deployment does not count. Some projects test the merge of the head with its base."""
        if pipeline.sha in (commit, ""):
            return pipeline.source != "api"
        if pipeline.ref.endswith(("/merge", "/train")):
            with if_offered():
                return (
                    commit in Commit.model_validate(self._send("GET", f"/repository/commits/{pipeline.sha}")).parent_ids
                )
        return False

    def _pipeline_of(self, commit: str, number: int | None) -> Pipeline | None:
        """The one that GitLab's merge check looks at, or else the commit's latest. Never a fork's."""
        if number and (head := (found := self._merge_request(number)).head_pipeline):
            is_ours = not found.is_from_fork or head.project_id == found.target_project_id
            if is_ours and self._tests(head, commit):
                return head
        with if_offered():
            return next(
                (one for one in self._list(Pipeline, "/pipelines", sha=commit) if self._tests(one, commit)), None
            )
        return None

    def _statuses_with(self, commit: str, pipeline: Pipeline | None) -> list[Status]:
        is_merged_result = pipeline is not None and pipeline.sha not in (commit, "")
        return self._statuses(commit) + (self._statuses(pipeline.sha) if pipeline and is_merged_result else [])

    def list_checks(self, commit: str, number: int | None = None) -> list[ForgeCheck]:
        with self.asking("read the checks"):
            pipeline = self._pipeline_of(commit, number) if number else None
            statuses = self._statuses_with(commit, pipeline)
            pipelines = {status.pipeline_id for status in _latest(statuses) if not status.target_url} - {0}
            if pipeline:  # A verdict in an earlier pipeline no longer holds a merge back, so it counts as missing.
                statuses = [one for one in statuses if one.name != OWN_STATUS or one.is_in(pipeline)]
                pipelines.add(pipeline.id)
            jobs = {(job.id, job.name): job for pipeline_id in sorted(pipelines) for job in self._jobs(pipeline_id)}
            statuses += [Status.model_validate(job) for job in jobs.values()]
            return [status.describe(jobs.get((status.id, status.name))) for status in _latest(statuses)]

    def _job_log(self, job_id: int) -> str:
        return _LOG_MARKS.sub("", self._log_at(f"/jobs/{job_id}/trace"))

    def _first_failure(self, pipeline_id: int) -> str:
        if failed := [job for job in self._jobs(pipeline_id) if job.outcome == Outcome.FAILED]:
            return self._job_log(failed[0].id)
        triggers = [job for job in self._jobs(pipeline_id, "bridges") if job.outcome == Outcome.FAILED]
        return self._downstream_failure(pipeline_id, triggers)

    def _downstream_failure(self, pipeline_id: int, triggers: list[Job]) -> str:
        """A trigger job has no log of its own. Another project's pipeline is not found in this one."""
        child = next((job.downstream_pipeline for job in triggers if job.downstream_pipeline), None)
        return self._first_failure(child.id) if child and child.id > pipeline_id else ""

    def check_log(self, forge_id: str, url: str = "") -> str:
        with self.asking("read the check's log"):
            if job := re.fullmatch(r"job:(\d+)", forge_id):
                return self._job_log(int(job[1]))
            if status := re.fullmatch(r"status:([1-9]\d*):(\d+)", forge_id):
                triggers = [one for one in self._jobs(int(status[1]), "bridges") if one.id == int(status[2])]
                return self._downstream_failure(int(status[1]), triggers)
        return ""

    def _send_status(self, commit: str, fields: dict[str, Any]) -> None:
        try:
            self._send("POST", f"/statuses/{segment(commit)}", fields)
        except Refusal as refusal:
            if fields["state"] == "skipped" and refusal.status == 400:  # An older GitLab lacks that state.
                self._send_status(commit, fields | {"state": "canceled"})
            elif not (fields["state"] == "running" and refusal.says("cannot transition")):  # It is running already.
                raise

    def _has_ci(self, commit: str) -> bool:
        """Whether the project runs checks of its own: from a file that the commit or the branch has, or elsewhere."""
        if not self.repository.pk:
            return False
        mirror, base, path = Mirror(self.repository), self.repository.head_commit, self._project.ci_config_path
        trees = (mirror.find_tree(one) for one in (commit, base) if one)
        if "@" in path or "://" in path or any(tree is not None and (path or CONFIGURATION) in tree for tree in trees):
            return True
        return bool(base) and any(status.name != OWN_STATUS for status in self._statuses(base))

    def _wait_for_pipeline(self, commit: str, number: int | None) -> Pipeline | None:
        """GitLab starts one in the background. A status that came first would be in a pipeline of its own."""
        for pause in PIPELINE_PAUSES:
            time.sleep(pause)
            if pipeline := self._pipeline_of(commit, number):
                return pipeline
        return None

    def _has_checks(self, pipeline: Pipeline | None, statuses: list[Status]) -> bool:
        """Not if it was skipped, or its file is invalid. GitLab works a pipeline's state out anew from its jobs."""
        if pipeline is None:
            return False
        others: list[Job] = [one for one in statuses if one.name != OWN_STATUS and one.is_in(pipeline)]
        return any(
            job.status != "skipped" and not (job.status == "manual" and job.allow_failure)
            for job in others or self._jobs(pipeline.id)
        )

    def post_status(self, commit: str, outcome: Outcome, description: str, url: str = "") -> None:
        """Where merging needs a successful pipeline, the verdict never stands in for the project's own checks."""
        fields: dict[str, Any] = {"name": OWN_STATUS, "state": _STATES.get(outcome, "canceled")}
        fields |= {"description": status_text(description)} | ({"target_url": url} if 0 < len(url) <= 255 else {})
        rows = self.repository.pull_requests.filter(head_commit=commit) if self.repository.pk else None
        row = rows.order_by("-number").first() if rows is not None else None
        number = row.number if row else None
        with self.asking("set the commit status"):
            is_required = self._project.only_allow_merge_if_pipeline_succeeds
            pipeline = self._pipeline_of(commit, number)
            if pipeline is None and not is_required and self._has_ci(commit):
                if outcome == Outcome.PENDING:
                    return
                pipeline = self._wait_for_pipeline(commit, number)
            statuses = self._statuses_with(commit, pipeline)
            own = [status for status in statuses if status.name == OWN_STATUS]
            if is_required and outcome != Outcome.FAILED and not self._has_checks(pipeline, statuses):
                if self._has_ci(commit):
                    if not own:  # It is posted once they appear.
                        return
                    fields |= {"state": "canceled", "description": status_text(f"{NO_PIPELINE} {description}")}
                elif outcome == Outcome.SKIPPED:  # A project may count a skipped pipeline as successful.
                    fields["state"] = "canceled"
            if pipeline is None:
                self._send_status(commit, fields | ({"ref": self._ref_of(row)} if row else {}))
                return
            for earlier in own:  # Or that pipeline would never end.
                if earlier.outcome == Outcome.PENDING and not earlier.is_in(pipeline):
                    self._send_status(earlier.sha or commit, fields | {"pipeline_id": earlier.pipeline_id})
            place = {"pipeline_id": pipeline.id} | ({"ref": pipeline.ref} if pipeline.ref else {})
            self._send_status(pipeline.sha or commit, fields | place)

    def _ref_of(self, row: PullRequest) -> str:
        """Left to itself, GitLab takes any branch that has the commit, and none has a fork's."""
        return self.pull_request_ref.format(row.number) if row.is_from_fork else row.head_branch

    # Workflows

    @classmethod
    def startable_workflows(cls, tree: Tree) -> list[str]:
        if not (configuration := _configuration(tree)):
            return []
        return [BUILD, DEPLOYMENT] if _declares_input(configuration) or VARIABLE.encode() in configuration else [BUILD]

    def _tree_of(self, branch: str) -> Tree:
        mirror = Mirror(self.repository)
        return mirror.tree(mirror.branch_head(branch) or self.repository.head_commit)

    def list_workflows(self) -> list[Workflow]:
        names = self.startable_workflows(self._tree_of(self.repository.remote_default_branch))
        return [Workflow(name, name) for name in names]

    def _takes_inputs(self) -> bool:
        """An older GitLab ignores them, and runs the pipeline with their defaults."""
        with self.asking("read GitLab's version"), if_offered():
            release = Metadata.model_validate(self._request("GET", "/version", None, {})[1]).release
            return not release or release >= INPUTS_SINCE
        return True

    def _environment_fields(self, branch: str, environment: str) -> dict[str, Any]:
        """GitLab takes a variable that nothing reads, and the pipeline would then pass with nothing deployed."""
        configuration = _configuration(self._tree_of(branch))
        if _declares_input(configuration) and self._takes_inputs():
            return {"inputs": {"environment": environment}}
        if VARIABLE.encode() in configuration:
            return {"variables": [{"key": VARIABLE, "value": environment}]}
        if _declares_input(configuration):
            raise Refused(
                "This GitLab is older than 18.1 and may ignore a pipeline's inputs, so nothing would be deployed. "
                f"Use the variable {VARIABLE} in {CONFIGURATION} on {branch}."
            )
        raise Refused(
            f"{CONFIGURATION} on {branch} takes no environment, so nothing would be deployed. "
            f"Declare an input named “environment” there, or use the variable {VARIABLE}."
        )

    def dispatch(self, workflow: str, branch: str, inputs: Mapping[str, str]) -> int | None:
        fields = self._environment_fields(branch, inputs["environment"]) if inputs else {}
        with self.asking(f"start a pipeline on {branch}"):
            return Pipeline.model_validate(self._send("POST", "/pipeline", {"ref": branch, **fields})).id

    def recent_dispatches(self, workflow: str, branch: str) -> list[ForgeRun]:
        with self.asking("list pipelines"), if_offered():
            pipelines = self._list(Pipeline, "/pipelines", ref=branch, source="api")
            return [pipeline.describe() for pipeline in islice(pipelines, RECENT_RUNS)]
        return []

    def get_run(self, run_id: int) -> ForgeRun:
        with self.asking("read the pipeline"):
            return Pipeline.model_validate(self._send("GET", f"/pipelines/{run_id}")).describe()

    def run_log(self, run_id: int) -> str:
        with self.asking("read the pipeline's log"):
            return self._first_failure(run_id)
