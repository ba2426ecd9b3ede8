"""GitHub and GitHub Enterprise."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import PurePosixPath
from typing import Any, ClassVar
from urllib.parse import urlsplit

from gitops.forges.base import Denied, head_moved
from gitops.forges.github.client import GitHubClient
from gitops.forges.github.schemas import (
    LAST_EDIT_QUERY,
    THREADS_QUERY,
    CheckRunAnswer,
    Dispatched,
    GitHubIssueEvent,
    GitHubPullRequest,
    LastEdit,
    LineCommentAnswer,
    RenderedIssue,
    Settings,
    ThreadsPage,
)
from gitops.forges.github_like.forge import GitHubLikeForge, path_of_text
from gitops.forges.github_like.schemas import Head, ReviewAnswer, RunAnswer, State
from gitops.forges.github_like.webhooks import GitHubWebhooks
from gitops.forges.hosted.client import MAX_PAGES
from gitops.forges.hosted.errors import Refusal
from gitops.forges.hosted.forge import first_open, merge_note, newest_first, segment
from gitops.forges.text import fit_body, image_links, signed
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
from gitops.mirrors.mirror import Identity
from gitops.models import Feedback, LineComment
from quad.security.masking import mask

NO_COMMIT = "0" * 40
RECENT_RUNS = 20


class GitHub(GitHubClient, GitHubLikeForge):
    pull_request_templates: ClassVar[tuple[str, ...]] = tuple(
        f"{folder}pull_request_template{end}" for folder in (".github/", "", "docs/") for end in (".md", ".txt", "")
    )
    workflow_help: ClassVar[str] = "Add a workflow with “on: workflow_dispatch” to .github/workflows."
    webhooks: ClassVar[WebhookFormat] = GitHubWebhooks(
        "On GitHub, open the repository's Settings, Webhooks. Add one with this address and the secret, for all events."
    )

    workflow_folders = (".github/workflows",)
    pull_request_answer = GitHubPullRequest
    latest_change_first = {"sort": "updated", "direction": "desc"}
    issues_only = {"direction": "asc"}  # GitHub has no such filter. In this order, a new issue shifts no page.

    def check(self) -> None:
        with self.asking(f"read {self.address.full_name}"):
            headers, answer = self._request("GET", self.root, None, {})
            settings = Settings.model_validate(answer)
            if settings.archived:
                raise self.read_only("it is archived")
            if is_classic := "x-oauth-scopes" in headers:  # Only a classic token lists what it may do.
                enough = {"repo"} if settings.private else {"repo", "public_repo"}
                if not enough & set(headers["x-oauth-scopes"].replace(",", " ").split()):
                    raise self.missing("the repo scope")
            probes = {
                "Contents": lambda: self._send("POST", "/git/refs", {"ref": "refs/heads/quad-check", "sha": NO_COMMIT}),
                "Pull requests": lambda: self._send("POST", "/pulls", {"base": "", "head": "", "title": ""}),
            }
            if lacking := [name for name, probe in probes.items() if not self.is_permitted(probe)]:
                raise self.missing(
                    "an account with write access" if is_classic else f"write permission for {' and '.join(lacking)}"
                )

    def _probes(self) -> Mapping[MissingPermission, Callable[[], object]]:
        return {
            MissingPermission("post its verdict as a commit status", "write permission for Commit statuses"): lambda: (
                self._send("POST", f"/statuses/{NO_COMMIT}", {"state": "pending"})
            ),
            MissingPermission("import issues", "write permission for Issues"): lambda: self._send(
                "GET", "/issues", per_page=1
            ),
            MissingPermission("run workflows or read their logs", "write permission for Actions"): lambda: self._send(
                "GET", "/actions/runs", per_page=1
            ),
        }

    # Pull requests

    def find_pull_requests(self, head_branch: str) -> list[ForgePullRequest]:
        query = {"state": "all", "head": f"{self.address.owner}:{head_branch}", "base": self.repository.branch}
        with self.asking("list pull requests"):
            return newest_first(answer.describe() for answer in self._list(GitHubPullRequest, "/pulls", **query))

    def create_pull_request(self, head_branch: str, title: str, body: str, draft: bool = False) -> ForgePullRequest:
        fields = {"base": self.repository.branch, "head": head_branch, "title": mask(title), "body": fit_body(body)}
        with self.asking("open the pull request"):
            try:
                created = self._send("POST", "/pulls", fields | {"draft": draft})
            except Refusal as refusal:
                if refusal.says("already exists") and (existing := first_open(self.find_pull_requests(head_branch))):
                    return existing
                if draft and refusal.says("draft"):  # Some plans have none in private repositories.
                    return self.create_pull_request(head_branch, title, body)
                raise
            return GitHubPullRequest.model_validate(created).describe()

    def update_pull_request(self, number: int, title: str, body: str) -> None:
        with self.asking(f"update #{number}"):
            self._send("PATCH", f"/pulls/{number}", {"title": mask(title), "body": fit_body(body)})

    def _merge_methods(self) -> list[str]:
        return Settings.model_validate(self._send("GET")).merge_methods

    def _try_merge(self, found: ForgePullRequest, methods: list[str], merged_by: Identity) -> ForgePullRequest | None:
        for method in methods:
            fields = {"merge_method": method, "sha": found.head_commit}
            if method == "merge":  # In any other kind of merge, a message would replace the commits' own.
                fields["commit_message"] = merge_note(merged_by)
            try:
                commit = Head.model_validate(self._send("PUT", f"/pulls/{found.number}/merge", fields)).sha
            except Refusal as refusal:
                if refusal.status == 409:
                    raise head_moved(self.reference(found.number)) from None
                if refusal.status != 405:
                    raise
                if refusal.says("base branch was modified"):
                    return None
                reason = refusal.reason
                if not refusal.says("not allowed"):  # A branch's rules may forbid a method that the repository allows.
                    break
            else:
                return replace(found, state=State.MERGED, merge_commit=commit)
        raise self.merge_refused(found.number, reason)

    # People and what they write

    def own_account(self) -> str:
        if not self.repository.is_app:
            return super().own_account()
        with self.asking("read the App's name"):
            return self._app_account()

    def _reviews(self, number: int) -> Iterator[ForgeFeedback]:
        # Comments come first, so that the review of each is among those that are read next.
        comments = list(self._list(LineCommentAnswer, f"/pulls/{number}/comments"))
        reviews = list(self._list(ReviewAnswer, f"/pulls/{number}/reviews"))
        unsent = {review.id for review in reviews if not review.stance}
        dismissed = {review.id for review in reviews if review.stance == Feedback.Stance.DISMISSED}
        resolved = self._resolved_threads(number) if comments else set()
        yield from (feedback for review in reviews for feedback in review.describe())
        for comment in comments:
            if (review_id := comment.pull_request_review_id) not in unsent:
                feedback = comment.describe()
                yield replace(feedback, is_resolved=review_id in dismissed or feedback.thread in resolved)

    def _resolved_threads(self, number: int) -> set[str]:
        """Only GraphQL tells. If the token may not ask, every thread counts as open."""
        resolved: set[str] = set()
        about: dict[str, object] = {"owner": self.address.owner, "name": self.address.name, "number": number}
        with suppress(Denied), self.asking(f"read the threads on #{number}"):
            for _ in range(MAX_PAGES):
                page = ThreadsPage.model_validate(self._query(THREADS_QUERY, **about))
                resolved |= {str(thread.first_comment) for thread in page.threads if thread.is_resolved}
                if not page.has_more:
                    break
                about["after"] = page.cursor
        return resolved

    def _place_of(self, note: LineNote) -> dict[str, Any]:
        return {"line": note.line, "side": "LEFT" if note.side == LineComment.Side.OLD else "RIGHT"}

    def reply(self, feedback: Feedback, body: str) -> None:
        number = feedback.pull_request.number
        if feedback.kind == Feedback.Kind.LINE_COMMENT:
            path = f"/pulls/{number}/comments/{segment(feedback.thread or feedback.forge_id)}/replies"
            with suppress(Denied), self.asking(f"reply on #{number}"):  # The thread may have been deleted.
                self._send("POST", path, {"body": signed(body)})
                return
        self.comment(number, body)

    # Checks

    def list_checks(self, commit: str, number: int | None = None) -> list[ForgeCheck]:
        """Each source has a permission of its own, and a token may hold only some."""

        def read(source: Callable[[str], list[ForgeCheck]]) -> list[ForgeCheck] | None:
            with suppress(Denied), self.asking("read the checks"):
                return source(commit)
            return None

        runs = read(self._check_runs)
        if runs is None:
            runs = read(self._jobs_as_checks)
        if runs is None:
            with self.asking("read the checks"):
                return self._statuses(commit)
        return runs + (read(self._statuses) or [])

    def _check_runs(self, commit: str) -> list[ForgeCheck]:
        """An edit, a reopening or a dispatch runs a workflow again in a new suite, and GitHub lists both."""
        runs = list(self._list(CheckRunAnswer, f"/commits/{segment(commit)}/check-runs", "check_runs"))
        has_namesakes = len({(run.maker, run.name) for run in runs}) < len(runs)
        workflows = self._workflows_by_suite(commit) if has_namesakes else {}

        def identity(run: CheckRunAnswer) -> tuple[str, str, str]:
            return run.maker, workflows.get(run.suite, ""), run.name

        latest_suite = {identity(run): run.suite for run in sorted(runs, key=lambda run: run.id)}
        return [run.describe() for run in runs if run.suite == latest_suite[identity(run)]]

    def _workflows_by_suite(self, commit: str) -> dict[int, str]:
        """Two workflows may each have a job of one name, and neither supersedes the other."""
        with suppress(Denied), self.asking("read the checks"):
            runs = self._list(RunAnswer, "/actions/runs", "workflow_runs", head_sha=commit)
            return {run.check_suite_id: run.path for run in runs if run.check_suite_id}
        return {}

    def _jobs_as_checks(self, commit: str) -> list[ForgeCheck]:
        """For a token that may read Actions and not Checks."""
        runs = self._list(RunAnswer, "/actions/runs", "workflow_runs", head_sha=commit)
        latest = {run.path: run for run in sorted(runs, key=lambda run: run.id)}
        jobs = (job for run in latest.values() for job in self._jobs(run.id))
        return [ForgeCheck(f"job:{job.id}", job.name, job.outcome, url=job.describe().url) for job in jobs]

    def check_log(self, forge_id: str, url: str = "") -> str:
        kind, _, number = forge_id.partition(":")
        if kind not in ("job", "check") or not number.isdecimal():
            return ""
        with self.asking("read the check's log"):
            if kind == "job":
                return self._job_log(int(number))
            output = CheckRunAnswer.model_validate(self._send("GET", f"/check-runs/{number}")).output
            return mask("\n\n".join(filter(None, (output.title, output.summary, output.text))))

    # Issues

    def _issue_events(self, number: int) -> Iterable[GitHubIssueEvent]:
        return self._list(GitHubIssueEvent, f"/issues/{number}/events")

    def last_edited(self, number: int) -> datetime | None:
        """A new title is an event, but only GraphQL tells of a new text."""
        with suppress(Denied), self.asking(f"read when #{number} was edited"):
            answer = self._query(LAST_EDIT_QUERY, owner=self.address.owner, name=self.address.name, number=number)
            renamed = [event.created_at for event in self._issue_events(number) if event.event == "renamed"]
            return max(filter(None, [LastEdit.model_validate(answer).at, *renamed]), default=None)
        return super().last_edited(number)

    def _is_upload(self, url: str) -> bool:
        is_dot_com = self.address.api == "https://api.github.com"
        site = re.escape("https://github.com" if is_dot_com else self.address.site)
        name = re.escape(self.address.full_name)
        places = [rf"{site}/(user-attachments/assets|{name}/assets|storage/user)"]
        if is_dot_com:
            places.append(r"https://(private-)?user-images\.githubusercontent\.com")
        else:
            places.append(re.escape(self.address.site.replace("://", "://media.")) + "/user")
        return re.fullmatch(rf"({'|'.join(places)})(/\w[\w.-]*)+(\?[!-~]*)?", url, re.ASCII | re.I) is not None

    def list_images(self, number: int, comment_id: str = "") -> list[ForgeImage]:
        """Most tokens cannot open a private upload, but the rendered issue has a signed address for each."""
        with self.asking(f"read #{number}"):
            issue = RenderedIssue.model_validate(self._with_html(path_of_text(number, comment_id)))
        rendered, images = list(filter(self._is_upload, image_links(issue.body_html))), []
        for link in filter(self._is_upload, image_links(issue.body)):
            file = PurePosixPath(urlsplit(link).path)
            url = next((url for url in rendered if file.stem in urlsplit(url).path), link)
            images.append(ForgeImage(file.stem + PurePosixPath(urlsplit(url).path).suffix, link, url))
        return images

    # Workflows

    def dispatch(self, workflow: str, branch: str, inputs: Mapping[str, str]) -> int | None:
        path = f"/actions/workflows/{segment(workflow)}/dispatches"
        fields = {"ref": branch, "inputs": dict(inputs)}
        with self.asking(f"start {workflow}"):
            try:
                answer = self._send("POST", path, fields | {"return_run_details": True})
            except Refusal as refusal:
                if refusal.status != 422 or not refusal.says("return_run_details"):  # An older Enterprise Server.
                    raise
                answer = self._send("POST", path, fields)
            return Dispatched.model_validate(answer or {}).workflow_run_id

    def recent_dispatches(self, workflow: str, branch: str) -> list[ForgeRun]:
        path = f"/actions/workflows/{segment(workflow)}/runs"
        with self.asking(f"list the runs of {workflow}"):
            runs = self._list(RunAnswer, path, "workflow_runs", branch=branch, event="workflow_dispatch")
            return [run.describe() for run in islice(runs, RECENT_RUNS)]
