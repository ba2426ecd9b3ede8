"""GitLab's answers."""

import re
from typing import Annotated, Any

from pydantic import AwareDatetime, Field, model_validator

from gitops.forges.gitlab.text import restored
from gitops.forges.hosted.schemas import Answer, CommitId, Id, Named, Number, Text, WebAddress, link
from gitops.forges.values import ForgeCheck, ForgeIssue, ForgePullRequest, ForgeRun
from gitops.models import Outcome, Progress, PullRequest
from quad.core.text import one_line

State = PullRequest.State

DEVELOPER, MAINTAINER = 30, 40
DRAFT_PREFIX = "Draft: "

_DRAFT = re.compile(r"\A(\s*(\[draft]|\(draft\)|draft:))+\s*", re.IGNORECASE)
_STATES = {"merged": State.MERGED, "closed": State.CLOSED}
_BEING_CHECKED = ("unchecked", "checking", "preparing", "approvals_syncing")
# Before 15.6 there is only `merge_status`, which knows of nothing but conflicts.
_OLD_STATUSES = {
    "unchecked": "unchecked",
    "checking": "checking",
    "cannot_be_merged_recheck": "unchecked",
    "cannot_be_merged": "conflict",
}
_OBSTACLES = {
    "ci_must_pass": "its pipeline must succeed first",
    "ci_still_running": "its pipeline is still running",
    "conflict": "it conflicts with its base branch",
    "discussions_not_resolved": "its threads must be resolved first",
    "draft_status": "it is a draft",
    "merge_request_blocked": "it depends on another merge request",
    "need_rebase": "it must be rebased on its base branch first",
    "not_approved": "it is waiting for an approval",
    "not_open": "it is closed",
    "requested_changes": "a reviewer has requested changes",
}
_OUTCOMES = {
    "success": Outcome.PASSED,
    "failed": Outcome.FAILED,
    "canceled": Outcome.CANCELLED,
    "skipped": Outcome.SKIPPED,
}


class Entity(Answer):
    @model_validator(mode="before")
    @classmethod
    def _null_as_default(cls, answer: Any) -> Any:
        """GitLab sends null for what is unset, hidden from the token, or not in its edition."""
        if not isinstance(answer, dict):
            return answer
        defaulted = {
            name for name, field in cls.model_fields.items() if not field.is_required() and field.default is not None
        }
        return {name: value for name, value in answer.items() if value is not None or name not in defaulted}


class Record(Entity):
    id: Id


class Metadata(Entity):
    version: Text

    @property
    def release(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d{1,4}", self.version)[:2]))


class Token(Entity):
    scopes: list[Text] = []


class Author(Entity):
    username: Text = ""


class User(Record):
    username: Text
    is_admin: bool = False


class Member(Entity):
    access_level: int = 0
    state: str = "active"
    membership_state: str = "active"


class Permissions(Entity):
    project_access: Member | None = None
    group_access: Member | None = None

    @property
    def level(self) -> int:
        return max(access.access_level if access else 0 for access in (self.project_access, self.group_access))


class Project(Record):
    archived: bool = False
    permissions: Permissions = Permissions()
    ci_config_path: Text = ""
    only_allow_merge_if_pipeline_succeeds: bool = False
    default_branch: Text = ""
    merge_requests_access_level: str = "enabled"
    squash_option: Text = ""
    merge_commit_template: Text = ""


class Branch(Entity):
    protected: bool = False
    can_push: bool = False
    developers_can_merge: bool = False


class Written(Entity):
    author: Author | None = None

    @property
    def writer(self) -> str:
        return one_line(self.author.username)[:200] if self.author else ""


class Pipeline(Record):
    project_id: Id | None = None
    sha: CommitId = ""
    ref: Text = ""
    status: Text = ""
    source: Text = ""
    web_url: Text = ""

    def describe(self) -> ForgeRun:
        started = {"running": Progress.RUNNING, "canceling": Progress.RUNNING, "manual": Progress.BLOCKED}
        outcome, progress = _OUTCOMES.get(self.status, Outcome.PENDING), started.get(self.status, Progress.QUEUED)
        return ForgeRun(self.id, link(self.web_url), self.sha, outcome, progress)


class DiffRefs(Entity):
    base_sha: CommitId = ""
    start_sha: CommitId = ""
    head_sha: CommitId = ""


class MergeRequest(Written):
    iid: Number
    web_url: WebAddress
    state: str
    title: Text = ""
    description: Text = ""
    draft: bool = False
    work_in_progress: bool = False  # The older name for that.
    sha: CommitId = ""
    merge_commit_sha: CommitId = ""
    squash_commit_sha: CommitId = ""
    source_branch: Text
    target_branch: Text
    source_project_id: Id | None = None  # None once a fork is deleted.
    target_project_id: Id | None = None
    detailed_merge_status: Text = ""
    merge_status: Text = ""
    created_at: AwareDatetime | None = None
    updated_at: AwareDatetime | None = None
    merged_at: AwareDatetime | None = None
    closed_at: AwareDatetime | None = None
    # Lists leave these out.
    diff_refs: DiffRefs | None = None
    head_pipeline: Pipeline | None = None

    @property
    def is_draft(self) -> bool:
        return self.draft or self.work_in_progress

    @property
    def is_from_fork(self) -> bool:
        is_told = {"source_project_id", "target_project_id"} <= self.model_fields_set
        return is_told and self.source_project_id != self.target_project_id

    @property
    def readiness(self) -> str:
        return self.detailed_merge_status or _OLD_STATUSES.get(self.merge_status, "")

    @property
    def obstacle(self) -> str:
        status = "draft_status" if self.is_draft else self.readiness
        if status in ("", "mergeable", *_BEING_CHECKED):
            return ""
        return _OBSTACLES.get(status) or f"one of the project's merge checks fails ({status.replace('_', ' ')[:100]})"

    @property
    def mergeable(self) -> bool | None:
        """A pipeline counts as running for a moment after QUAD's own status in it has ended."""
        if self.state == "locked" or self.readiness in (*_BEING_CHECKED, "ci_still_running"):
            return None
        return not self.obstacle

    def describe(self) -> ForgePullRequest:
        state, is_from_fork = _STATES.get(self.state, State.OPEN), self.is_from_fork
        landed_as = self.merge_commit_sha or self.squash_commit_sha or self.sha  # A fast-forward makes no commit.
        return ForgePullRequest(
            number=self.iid,
            url=self.web_url,
            state=state,
            head_commit=self.sha,
            merge_commit=landed_as if state == State.MERGED else "",
            title=_DRAFT.sub("", self.title) if self.is_draft else self.title,
            body=restored(self.description),
            author=self.writer,
            head_branch=f"{self.writer}:{self.source_branch}" if is_from_fork else self.source_branch,
            base_branch=self.target_branch,
            base_commit=self.diff_refs.base_sha if self.diff_refs else "",
            is_from_fork=is_from_fork,
            is_draft=self.is_draft,
            mergeable=self.mergeable,
            obstacle=self.obstacle,
            created_at=self.created_at,
            changed_at=self.updated_at,
            closed_at=self.merged_at or self.closed_at,
        )


class Position(Entity):
    head_sha: CommitId = ""
    old_path: Text = ""
    new_path: Text = ""
    old_line: Number | None = None
    new_line: Number | None = None


class Note(Written, Record):
    created_at: AwareDatetime
    body: Text = ""
    system: bool = False  # GitLab wrote it, to record what its author did.
    internal: bool = False
    confidential: bool = False  # The older name for that.
    resolved: bool | None = None
    position: Position | None = None

    @property
    def is_comment(self) -> bool:
        """An internal note is left out, because QUAD's answer to it would be public."""
        return not (self.system or self.internal or self.confidential)


class Discussion(Entity):
    id: Annotated[str, Field(pattern=r"^[\w-]{1,60}$", coerce_numbers_to_str=True)]
    individual_note: bool = False
    notes: list[Note] = []


class FileDiff(Entity):
    old_path: Text
    new_path: Text
    diff: Text = ""


class Version(Record):
    """A merge request's diff as of one push."""

    base_commit_sha: CommitId = ""
    start_commit_sha: CommitId = ""
    head_commit_sha: CommitId = ""
    diffs: list[FileDiff] = []


class Commit(Entity):
    parent_ids: list[CommitId] = []


class Job(Record):
    """Or a job that starts another pipeline."""

    name: Text = ""
    status: Text
    allow_failure: bool = False
    web_url: Text = ""
    downstream_pipeline: Pipeline | None = None

    @property
    def outcome(self) -> Outcome:
        if self.allow_failure and self.status in ("failed", "manual"):  # The pipeline passes without it.
            return Outcome.SKIPPED
        return Outcome.BLOCKED if self.status == "manual" else _OUTCOMES.get(self.status, Outcome.PENDING)


class Status(Job):
    """A commit's statuses are its pipelines' jobs, and what other services have posted."""

    sha: CommitId = ""
    pipeline_id: Id = 0  # An older GitLab does not say.
    description: Text = ""
    target_url: Text = ""

    def is_in(self, pipeline: Pipeline) -> bool:
        return self.pipeline_id in (0, pipeline.id)

    def describe(self, job: Job | None) -> ForgeCheck:
        summary = "Failed, which is allowed" if self.allow_failure and self.status == "failed" else self.description
        forge_id = f"job:{self.id}" if job else f"status:{self.pipeline_id}:{self.id}"
        return ForgeCheck(forge_id, self.name, self.outcome, summary, link(job.web_url if job else self.target_url))


class Issue(Written):
    iid: Number
    web_url: WebAddress
    title: Text
    description: Text = ""
    state: str
    labels: list[Text] = []
    issue_type: Text = ""
    confidential: bool = False
    created_at: AwareDatetime
    updated_at: AwareDatetime | None = None

    def describe(self) -> ForgeIssue:
        return ForgeIssue(
            number=self.iid,
            url=self.web_url,
            title=self.title,
            body=self.description,
            is_open=self.state == "opened",
            labels=tuple(self.labels),
            author=self.writer,
            created_at=self.created_at,
            changed_at=self.updated_at or self.created_at,
            issue_type="" if self.issue_type == "issue" else self.issue_type,
        )


class LabelEvent(Record):
    action: str
    user: Author | None = None
    label: Named | None = None  # None once the label is deleted.
    created_at: AwareDatetime
