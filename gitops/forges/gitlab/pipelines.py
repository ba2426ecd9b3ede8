"""Pipelines: as a commit's checks, and as builds and deployments."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, ClassVar

import yaml

from gitops.forges.base import OWN_STATUS, Refused
from gitops.forges.gitlab.client import GitLabClient
from gitops.forges.gitlab.schemas import Commit, Job, MergeRequest, Pipeline, Status
from gitops.forges.hosted.errors import Refusal
from gitops.forges.hosted.forge import segment, status_text
from gitops.forges.values import ForgeCheck, ForgeRun, Workflow
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Outcome

# A project has one pipeline. QUAD calls it a deployment when it gives it an environment.
BUILD, DEPLOYMENT = "pipeline", "deployment"
CONFIGURATION = ".gitlab-ci.yml"
VARIABLE = "QUAD_ENVIRONMENT"
RECENT_RUNS = 20
PIPELINE_PAUSES = (0, 1, 2, 3)  # Seconds before each look.

# A status joins the pipeline, so tests that could not be run must neither pass it nor fail it.
_STATES = {Outcome.PENDING: "running", Outcome.PASSED: "success", Outcome.FAILED: "failed", Outcome.SKIPPED: "skipped"}
_LOG_MARKS = re.compile(r"^\d\d[OE][ +]|section_(?:start|end):\d+:[^\r\n]*\r", re.MULTILINE)


def _configuration(tree: Tree) -> bytes:
    return tree.get(CONFIGURATION, b"")


def _declares_input(configuration: bytes) -> bool:
    with suppress(yaml.YAMLError, StopIteration, KeyError, TypeError, ValueError, RecursionError):
        return "environment" in next(yaml.safe_load_all(configuration))["spec"]["inputs"]
    return False


class Pipelines(GitLabClient):
    workflow_help: ClassVar[str] = (
        f"Add {CONFIGURATION}. To deploy with it, declare an input named “environment” there, "
        f"or use the variable {VARIABLE}."
    )

    # Checks

    def _statuses(self, commit: str, **filters: Any) -> list[Status]:
        return list(self._list(Status, f"/repository/commits/{segment(commit)}/statuses", **filters))

    def _merged_result(self, number: int, commit: str) -> Pipeline | None:
        """Some projects test the merge of the head with its base, which is another commit."""
        found = MergeRequest.model_validate(self._send("GET", f"/merge_requests/{number}"))
        pipeline = found.head_pipeline
        if not pipeline or pipeline.sha == commit or pipeline.project_id != found.target_project_id:
            return None
        if not pipeline.ref.endswith(("/merge", "/train")):
            return None
        merge = Commit.model_validate(self._send("GET", f"/repository/commits/{pipeline.sha}"))
        return pipeline if commit in merge.parent_ids else None

    def _jobs(self, pipeline_id: int, kind: str = "jobs") -> list[Job]:
        return sorted(self._list(Job, f"/pipelines/{pipeline_id}/{kind}"), key=lambda job: job.id)

    def list_checks(self, commit: str, number: int | None = None) -> list[ForgeCheck]:
        with self.asking("read the checks"):
            merged = self._merged_result(number, commit) if number else None
            statuses = self._statuses(commit) + (self._statuses(merged.sha) if merged else [])
            latest = {status.name: status for status in sorted(statuses, key=lambda status: status.id)}.values()
            pipelines = {status.pipeline_id for status in latest if not status.target_url} - {0}
            jobs = {job.id: job for pipeline_id in sorted(pipelines) for job in self._jobs(pipeline_id)}
            return [status.describe(jobs.get(status.id)) for status in latest]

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
        try:
            return self._first_failure(child.id) if child and child.id > pipeline_id else ""
        except Refusal as refusal:
            if refusal.status != 404:
                raise
            return ""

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

    def _pipeline_of(self, commit: str) -> Pipeline | None:
        """The latest that tests it, which a build or a deployment does not."""
        rows = self.repository.pull_requests.filter(head_commit=commit) if self.repository.pk else ()
        if merged := next(filter(None, (self._merged_result(row.number, commit) for row in rows)), None):
            return merged
        return next((one for one in self._list(Pipeline, "/pipelines", sha=commit) if one.source != "api"), None)

    def _wait_for_pipeline(self, commit: str) -> Pipeline | None:
        """GitLab starts one in the background. A status that came first would be in a pipeline of its own."""
        for pause in PIPELINE_PAUSES:
            time.sleep(pause)
            if pipeline := self._pipeline_of(commit):
                return pipeline
        return None

    def post_status(self, commit: str, outcome: Outcome, description: str, url: str = "") -> None:
        fields: dict[str, Any] = {"name": OWN_STATUS, "state": _STATES.get(outcome, "canceled")}
        fields |= {"description": status_text(description)} | ({"target_url": url} if 0 < len(url) <= 255 else {})
        tree = Mirror(self.repository).find_tree(commit) if self.repository.pk else None
        is_expected = tree is not None and CONFIGURATION in tree
        with self.asking("set the commit status"):
            pipeline = self._wait_for_pipeline(commit) if is_expected else self._pipeline_of(commit)
            for earlier in self._statuses(commit, name=OWN_STATUS):  # Or that pipeline would never end.
                if earlier.outcome == Outcome.PENDING and pipeline and earlier.pipeline_id != pipeline.id:
                    self._send_status(commit, fields | {"pipeline_id": earlier.pipeline_id})
            if pipeline:
                self._send_status(pipeline.sha, fields | {"pipeline_id": pipeline.id})
            elif not (is_expected and outcome == Outcome.PENDING):
                self._send_status(commit, fields)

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

    def _environment_fields(self, branch: str, environment: str) -> dict[str, Any]:
        """GitLab takes a variable that nothing reads, and the pipeline would then pass with nothing deployed."""
        configuration = _configuration(self._tree_of(branch))
        if _declares_input(configuration):
            return {"inputs": {"environment": environment}}
        if VARIABLE.encode() in configuration:
            return {"variables": [{"key": VARIABLE, "value": environment}]}
        raise Refused(
            f"{CONFIGURATION} on {branch} takes no environment, so nothing would be deployed. "
            f"Declare an input named “environment” there, or use the variable {VARIABLE}."
        )

    def dispatch(self, workflow: str, branch: str, inputs: Mapping[str, str]) -> int | None:
        fields = self._environment_fields(branch, inputs["environment"]) if inputs else {}
        with self.asking(f"start a pipeline on {branch}"):
            return Pipeline.model_validate(self._send("POST", "/pipeline", {"ref": branch, **fields})).id

    def recent_dispatches(self, workflow: str, branch: str) -> list[ForgeRun]:
        with self.asking("list pipelines"):
            pipelines = self._list(Pipeline, "/pipelines", ref=branch, source="api")
            return [pipeline.describe() for pipeline in islice(pipelines, RECENT_RUNS)]

    def get_run(self, run_id: int) -> ForgeRun:
        with self.asking("read the pipeline"):
            return Pipeline.model_validate(self._send("GET", f"/pipelines/{run_id}")).describe()

    def run_log(self, run_id: int) -> str:
        with self.asking("read the pipeline's log"):
            return self._first_failure(run_id)
