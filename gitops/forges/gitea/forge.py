"""Gitea 1.22 and later; its workflows need 1.25. PyGithub only half works against it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, ClassVar
from urllib.parse import quote, urlsplit

import httpx

from gitops.forges.base import Denied, head_moved
from gitops.forges.gitea.runs import BY_NUMBER, Task, run_from
from gitops.forges.gitea.schemas import (
    DRAFT_PREFIX,
    Asset,
    GiteaPullRequest,
    LineCommentAnswer,
    Settings,
    Team,
    TimelineEntry,
    Workflows,
)
from gitops.forges.github_like.forge import GitHubLikeForge, path_of_text, workflow_file
from gitops.forges.github_like.schemas import Account, CommentAnswer, ReviewAnswer, RunAnswer, WorkflowAnswer, Written
from gitops.forges.github_like.webhooks import GitHubWebhooks
from gitops.forges.hosted.client import TIMEOUT_SECONDS, Query
from gitops.forges.hosted.errors import SUCCESSES, Refusal
from gitops.forges.hosted.forge import first_open, merge_note, newest_first, segment
from gitops.forges.text import fit_body, image_links
from gitops.forges.values import (
    ForgeCheck,
    ForgeFeedback,
    ForgeImage,
    ForgePullRequest,
    ForgeRun,
    LineNote,
    MissingPermission,
)
from gitops.forges.webhooks import WebhookFormat
from gitops.mirrors.mirror import Identity, Mirror
from gitops.models import Feedback, LineComment
from quad.security.http_clients import new_client
from quad.security.masking import mask

RUNS_SEARCHED, RECENT_RUNS = 200, 20
DISPATCH = "workflow_dispatch"
READ_RUNS = MissingPermission(
    "read the logs of checks, builds and deployments",
    "a webhook, or an account that owns the repository or is in its organization's Owners team",
)
NO_LOGS = f"{READ_RUNS} Until then, read the log on Gitea."
_IMAGE_NAME = re.compile(r"\.(png|jpe?g|gif|webp)\Z", re.I)


def _description(title: str, body: str, is_draft: bool) -> dict[str, str]:
    return {"title": DRAFT_PREFIX * is_draft + mask(title), "body": fit_body(body)}


def _is_withdrawn(review: ReviewAnswer, reviews: Sequence[ReviewAnswer]) -> bool:
    """Gitea also dismisses a review when its writer requests changes again, and then its comments still hold."""
    later = (one for one in reviews if one.author == review.author and one.id > review.id)
    return review.dismissed and not any(one.stance == Feedback.Stance.CHANGES_REQUESTED for one in later)


class Gitea(GitHubLikeForge):
    pull_request_templates: ClassVar[tuple[str, ...]] = tuple(
        f"{folder}pull_request_template.{kind}"
        for folder in ("", ".gitea/", ".github/")
        for kind in ("md", "yaml", "yml")
    )
    workflow_help: ClassVar[str] = "Add a workflow with “on: workflow_dispatch” to .gitea/workflows."
    webhooks: ClassVar[WebhookFormat] = GitHubWebhooks(
        "On Gitea, open the repository's Settings, Webhooks. Add one with this address and the secret, for all events."
    )

    network_errors = (httpx.HTTPError, httpx.InvalidURL)
    first_page = {"page": 1, "limit": 50}
    pull_request_answer = GiteaPullRequest
    latest_change_first = {"sort": "recentupdate"}
    issues_only = {"type": "issues"}
    workflow_folders = (".gitea/workflows", ".github/workflows")

    @staticmethod
    def default_api(site: str, sub_path: list[str]) -> str | None:
        return "/".join([site, *sub_path, "api/v1"])

    def _exchange(
        self, verb: str, path: str, body: Any, query: Query, headers: dict[str, str]
    ) -> tuple[Mapping[str, str], Any]:
        with new_client(TIMEOUT_SECONDS, may_be_private=self.repository.operator_approved) as client:
            headers = headers | self._credentials()
            response = client.request(verb, self.address.api + path, json=body, params=query, headers=headers)
        if response.status_code not in SUCCESSES:
            raise Refusal(response.status_code, response.headers, response.text)
        return response.headers, response.json() if response.content else None

    def _next_page(self, query: Query, headers: Mapping[str, str]) -> Query | None:
        """Some lists give no link, and the server may shorten pages, so only an empty one is the end."""
        return query | {"page": query["page"] + 1}

    def check(self) -> None:
        with self.asking(f"read {self.address.full_name}"):
            settings = Settings.model_validate(self._send("GET"))
            if settings.archived or settings.mirror:
                raise self.read_only("it is archived" if settings.archived else "it is a mirror")
            if not settings.has_pull_requests:
                raise self.read_only("they are turned off in its settings")
            if not settings.permissions.push:
                raise self.missing("an account with write access")
            if not self.is_permitted(lambda: self._send("POST", "/pulls", {})):
                raise self.missing("the write:repository scope")

    def _probes(self) -> Mapping[MissingPermission, Callable[[], object]]:
        return {
            MissingPermission("read or write comments, or import issues", "the write:issue scope"): lambda: self._send(
                "POST", "/issues/0/comments", {}
            ),
            MissingPermission("be sure which comments are its own", "the read:user scope"): lambda: self._request(
                "GET", "/user", None, {}
            ),
        }

    def shortcomings(self) -> list[MissingPermission]:
        found = super().shortcomings()
        with self.asking("check the token's permissions"):
            settings = Settings.model_validate(self._send("GET"))
            if not settings.permissions.admin and not self._are_assignees_writers():
                cannot = "tell who has write access, so reviewers' comments and requests on issues will not count"
                found.append(MissingPermission(cannot, "an account that administers the repository"))
            if settings.has_actions and not (self._may_list_runs or self._has_webhook):
                found.append(READ_RUNS)
        return found

    # Pull requests

    def find_pull_requests(self, head_branch: str) -> list[ForgePullRequest]:
        with self.asking("list pull requests"):
            return self._find(head_branch) if self._has_had_one(head_branch) else []

    def _has_had_one(self, head_branch: str) -> bool:
        """Gitea's list cannot be filtered by head, so this saves reading all of it for a new branch."""
        path = f"/pulls/{quote(self.repository.branch, safe='')}/{quote(head_branch)}"
        try:
            GiteaPullRequest.model_validate(self._send("GET", path))
        except Refusal as refusal:
            if refusal.status == 404:
                return False
            raise
        return True

    def _find(self, head_branch: str) -> list[ForgePullRequest]:
        base = self.repository.branch
        answers = self._list(GiteaPullRequest, "/pulls", state="all", base_branch=base)
        return newest_first(found.describe() for found in answers if found.joins(head_branch, base))

    def create_pull_request(self, head_branch: str, title: str, body: str, draft: bool = False) -> ForgePullRequest:
        fields = {"head": head_branch, "base": self.repository.branch, **_description(title, body, draft)}
        with self.asking("open the pull request"):
            try:
                return GiteaPullRequest.model_validate(self._send("POST", "/pulls", fields)).describe()
            except Refusal as refusal:
                if refusal.status == 409 and (existing := first_open(self._find(head_branch))):
                    return existing
                raise

    def update_pull_request(self, number: int, title: str, body: str) -> None:
        is_draft = self.get_pull_request(number).is_draft
        with self.asking(f"update #{number}"):
            self._send("PATCH", f"/pulls/{number}", _description(title, body, is_draft))

    def _merge_methods(self) -> list[str]:
        style = Settings.model_validate(self._send("GET")).merge_style
        return [style] if style else []

    def _is_undecided(self, found: ForgePullRequest) -> bool:
        """Gitea says so only when it is asked to merge."""
        return False

    def _try_merge(self, found: ForgePullRequest, methods: list[str], merged_by: Identity) -> ForgePullRequest | None:
        number, fields = found.number, {"Do": methods[0], "head_commit_id": found.head_commit}
        if methods[0] in ("merge", "rebase-merge"):
            fields["MergeMessageField"] = merge_note(merged_by)
        try:
            self._send("POST", f"/pulls/{number}/merge", fields)
        except Refusal as refusal:
            if refusal.status not in (405, 409):
                raise
            if refusal.says("try again later") or refusal.says("push out of date"):
                return None
            if refusal.says("head out of date"):
                raise head_moved(self.reference(number)) from None
            raise self.merge_refused(number, refusal.reason or "it is closed, or conflicts with its base") from None
        return self.get_pull_request(number)

    # People and what they write

    def _are_assignees_writers(self) -> bool:
        """Those who can be assigned are the writers, and the members of any team that may read the repository."""
        try:
            teams = Team.list_from(self._send("GET", "/teams"))  # It has no pages.
        except Refusal as refusal:
            if refusal.status == 405:  # A person owns the repository.
                return True
            if not refusal.is_denial:
                raise
            return False
        is_whole_list = any(team.permission == "owner" for team in teams)
        return is_whole_list and all(team.can_write for team in teams)

    def _has_write_permission(self, account: str) -> bool:
        try:
            return super()._has_write_permission(account)
        except Refusal as refusal:
            if refusal.status != 403 or refusal.is_rate_limit:  # Only an administrator may ask.
                raise
            assignees = {found.login.lower() for found in Account.list_from(self._send("GET", "/assignees"))}
            if account.lower() in assignees and not self._are_assignees_writers():
                raise
            return account.lower() in assignees

    def _comments(self, number: int) -> Iterable[CommentAnswer]:
        return CommentAnswer.list_from(self._send("GET", f"/issues/{number}/comments"))  # It has no pages.

    def _reviews(self, number: int) -> Iterator[ForgeFeedback]:
        reviews = list(self._list(ReviewAnswer, f"/pulls/{number}/reviews"))
        comments = []
        for review in reviews:
            yield from review.describe()
            if review.stance and review.comments_count:
                found = LineCommentAnswer.list_from(self._send("GET", f"/pulls/{number}/reviews/{review.id}/comments"))
                comments += [(comment.describe(review.commit_id), _is_withdrawn(review, reviews)) for comment in found]
        resolved = {(comment.thread, comment.commit) for comment, _ in comments if comment.is_resolved}
        for comment, is_withdrawn in comments:
            yield replace(comment, is_resolved=is_withdrawn or (comment.thread, comment.commit) in resolved)

    def _place_of(self, note: LineNote) -> dict[str, Any]:
        return {"old_position" if note.side == LineComment.Side.OLD else "new_position": note.line}

    def reply(self, feedback: Feedback, body: str) -> None:
        number = feedback.pull_request.number
        if feedback.kind == Feedback.Kind.LINE_COMMENT and feedback.line:
            note = LineNote(feedback.path, feedback.line, body, LineComment.Side(feedback.side or "new"))
            self.post_review(number, feedback.commit, "", [note])
        else:
            self.comment(number, body)

    # Checks

    def list_checks(self, commit: str, number: int | None = None) -> list[ForgeCheck]:
        with self.asking("read the checks"):
            return self._statuses(commit)

    def check_log(self, forge_id: str, url: str = "") -> str:
        """A job's status links to its page, and nothing else ties the two together."""
        page = urlsplit(url).path
        if not (number := re.search(r"/actions/runs/(\d{1,18})/", page)):
            return ""
        with self.asking("read the check's log"):
            if self._may_list_runs:
                runs = islice(self._list(RunAnswer, "/actions/runs", "workflow_runs"), RUNS_SEARCHED)
                run = next((run for run in runs if page.startswith(f"{urlsplit(run.html_url).path}/")), None)
            elif (run := self._announced_run(int(number[1]))) is None:
                raise Denied(NO_LOGS)
            for job in self._jobs(run.id) if run else ():
                if urlsplit(job.html_url).path == page:
                    return self._job_log(job.id)
        return ""

    # Issues

    def _issue_events(self, number: int) -> Iterable[TimelineEntry]:
        return self._list(TimelineEntry, f"/issues/{number}/timeline")

    def _may_have_token(self, url: str) -> bool:
        return super()._may_have_token(url) or url.startswith(self._attachments)

    @property
    def _attachments(self) -> str:
        return f"{self.address.api.removesuffix('/api/v1')}/attachments/"

    def list_images(self, number: int, comment_id: str = "") -> list[ForgeImage]:
        """Only the issue's own attachments, since the token may open those of other repositories too."""
        path = path_of_text(number, comment_id)
        with self.asking(f"read #{number}"):
            text = Written.model_validate(self._send("GET", path)).body
            assets = Asset.list_from(self._send("GET", f"{path}/assets") or [])
        links = {link.rpartition("attachments/")[2]: link for link in image_links(text)}
        return [
            ForgeImage(asset.name, links.get(asset.uuid, ""), self._attachments + asset.uuid)
            for asset in assets
            if asset.uuid in links or _IMAGE_NAME.search(asset.name)
        ]

    # Workflows

    def _workflows(self) -> Iterable[WorkflowAnswer]:
        return Workflows.model_validate(self._send("GET", "/actions/workflows")).workflows or []  # It has no pages.

    def dispatch(self, workflow: str, branch: str, inputs: Mapping[str, str]) -> int | None:
        fields = {"ref": f"refs/heads/{branch}", "inputs": dict(inputs)}
        with self.asking(f"start {workflow}"):
            self._send("POST", f"/actions/workflows/{segment(workflow)}/dispatches", fields)
        return None

    @cached_property
    def _may_list_runs(self) -> bool:
        try:
            self._send("GET", "/actions/runs", page=1, limit=1)
        except Refusal as refusal:
            if not refusal.is_denial:
                raise
            return refusal.status != 403  # Before 1.25 there is no such call.
        return True

    def lists_queued_runs(self) -> bool:
        with self.asking("list runs"):
            return self._may_list_runs

    @property
    def _has_webhook(self) -> bool:
        return bool(self.repository.pk and self.repository.webhook_secret) and self.repository.deliveries.exists()

    def _announced_run(self, number: int) -> RunAnswer | None:
        """Whoever may see the repository's Actions may read a run by its id, which a webhook tells."""
        delivery = self.repository.deliveries.filter(hint__run_number=number).first()
        if delivery is None:
            return None
        try:
            run = RunAnswer.model_validate(self._send("GET", f"/actions/runs/{delivery.hint['run_id']}"))
        except Refusal as refusal:
            if not refusal.is_denial:
                raise
            return None
        return run if run.run_number == number else None

    def _recent_tasks(self) -> Iterator[Task]:
        return islice(self._list(Task, "/actions/tasks", "workflow_runs"), RUNS_SEARCHED)

    def _run_from(self, tasks: Sequence[Task]) -> ForgeRun:
        tree = Mirror(self.repository).find_tree(tasks[0].head_sha)
        paths = self.workflow_paths(tree) if tree is not None else []
        path = next((path for path in paths if workflow_file(path) == tasks[0].workflow_id), "")
        return run_from(tasks, tree[path] if tree is not None and path else b"")

    def recent_dispatches(self, workflow: str, branch: str) -> list[ForgeRun]:
        with self.asking(f"list the runs of {workflow}"):
            if self._may_list_runs:
                runs = self._list(RunAnswer, "/actions/runs", "workflow_runs", branch=branch, event=DISPATCH)
                return [run.describe() for run in islice(runs, RUNS_SEARCHED) if workflow_file(run.path) == workflow]
            by_run: dict[int, list[Task]] = {}
            for task in self._recent_tasks():
                if (task.workflow_id, task.head_branch, task.event) == (workflow, branch, DISPATCH):
                    by_run.setdefault(task.run_number, []).append(task)
            return [self._run_from(by_run[number]) for number in sorted(by_run, reverse=True)[:RECENT_RUNS]]

    def get_run(self, run_id: int) -> ForgeRun:
        if run_id < BY_NUMBER:
            return super().get_run(run_id)
        with self.asking("read the workflow's run"):
            if run := self._announced_run(run_id - BY_NUMBER):
                return replace(run.describe(), id=run_id)
            tasks = [task for task in self._recent_tasks() if task.run_number == run_id - BY_NUMBER]
        if not tasks:
            raise Denied("It is no longer among Gitea's latest tasks.")
        return self._run_from(tasks)

    def run_log(self, run_id: int) -> str:
        if run_id < BY_NUMBER:
            return super().run_log(run_id)
        with self.asking("read the workflow's run"):
            run = self._announced_run(run_id - BY_NUMBER)
        if run is None:
            raise Denied(NO_LOGS)
        return super().run_log(run.id)
