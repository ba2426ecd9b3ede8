"""The log that QUAD adds to its pull request, as a commit of its own. No model writes any of it."""

import itertools
import re
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.timesince import timesince

from gitops.changes.services import Base, tree_of
from gitops.git.trees import Difference, Tree
from gitops.mirrors.mirror import QUAD_IDENTITY, Identity, Mirror
from gitops.models import Approval, Change
from quad.core.locks import exclusive
from quad.core.markdown import as_code
from quad.core.text import one_line
from quad.jobs.running import RunningJob
from quad.models import Membership
from quality.ai_folder.layout import SESSIONS, has_memory
from quality.ai_folder.markdown import plain, text_of, with_block
from quality.ai_folder.sources import CommitSource
from quality.evidence.models import Evidence
from quality.evidence.services import evidence_for
from quality.gates.services import decisions_of, outcomes_of
from quality.review.commit_messages import is_signed_off
from quality.review.descriptions import authors_of
from quality.review.memory_suggestions import BASES, restricted_sources
from quality.review.usage import spending
from tickets.models import Ticket

MAX_FILES = 100
MAX_LINE_LENGTH = 500
SUBJECT = "Log the work on"


def _line(text: object) -> str:
    return plain(one_line(str(text)))[:MAX_LINE_LENGTH]


def _revisions(change: Change | None) -> Iterator[Change]:
    while change:
        yield change
        change = change.previous


def _describe_file(difference: Difference) -> str:
    if difference.path != difference.old_path:
        return f"Renamed {as_code(difference.old_path)} to {as_code(difference.path)}"
    verb = "Changed" if difference.old and difference.new else "Added" if difference.new else "Deleted"
    return f"{verb} {as_code(difference.path)}"


@dataclass(frozen=True)
class Session:
    """All the work that one pull request holds."""

    fork: Base
    title: str
    approvals: Sequence[Approval]  # Oldest first.
    tickets: Sequence[Ticket]
    evidence: Evidence

    @property
    def path(self) -> str:
        """The same for as long as the pull request is open, and never that of a log which has been merged."""
        first, merged = self.approvals[0], self.fork.tree().entries
        subject = self.tickets[0].key if self.tickets else f"change-{first.change.pk.hex[:8]}"
        stem = f"{SESSIONS}{timezone.localdate(first.approved_at)}-{subject}"
        # A dot, since SHOP-1-2 would be a subtask.
        names = itertools.chain([f"{stem}.md"], (f"{stem}.part{number}.md" for number in itertools.count(2)))
        return next(name for name in names if name not in merged)

    def is_logged_in(self, tree: Tree) -> bool:
        log = text_of(tree, self.path)
        return all(approval.commit_sha[:10] in log for approval in self.approvals)

    def _work(self) -> tuple[list[str], datetime]:
        """The models that took part, and when it all began."""
        revisions = [revision for approval in self.approvals for revision in _revisions(approval.change)]
        spent = spending(jobs=[revision.suggestion.job_id for revision in revisions], tickets=self.tickets)
        return spent.models, min(filter(None, [spent.started_at, *(revision.created_at for revision in revisions)]))

    def as_markdown(self, tree: Tree) -> str:
        changes, (models, start) = [approval.change for approval in self.approvals], self._work()
        withheld = [one for one in changes if restricted_sources(one.repository, one.suggestion.derived_from)]
        intact = [one for one in changes if one not in withheld and not one.suggestion.trail.get("is_cut")]
        decisions = [decision for change in intact for decision in decisions_of(change)]
        differences = self.fork.tree().differences(tree, find_renames=True)
        files = [_describe_file(each) for each in differences if not each.path.startswith(SESSIONS)]
        duration = timesince(start, self.approvals[-1].approved_at).replace("\xa0", " ")
        context = {
            "task": _line(self.title),
            "authors": authors_of(changes),
            "models": list(map(_line, models)),
            "developers": dict.fromkeys(_line(change.created_by) for change in changes if change.created_by),
            "start": f"{timezone.localtime(start):%Y-%m-%d %H:%M %Z}",
            "duration": "under a minute" if duration.startswith("0 ") else duration,
            "verdict": _line(self.evidence),
            "steps": [self._step(approval, has_reasons=approval.change not in withheld) for approval in self.approvals],
            "files": list(map(_line, files[:MAX_FILES])),
            "more_files": len(files[MAX_FILES:]),
            "decisions": dict.fromkeys((_line(one["text"]), BASES.get(one["basis"], "")) for one in decisions),
            "assumptions": dict.fromkeys(_line(one["text"]) for one in decisions if one["basis"] == "assumption"),
            "is_partly_withheld": bool(withheld),
        }
        return re.sub(r"\n{3,}", "\n\n", render_to_string("quality/review/session_log.md", context))

    def _step(self, approval: Approval, *, has_reasons: bool) -> dict[str, object]:
        gates = [
            (gate.title, gate.status.replace("_", " "), _line(" ".join(gate.reasons)) if has_reasons else "")
            for gate in outcomes_of(approval.change)
        ]
        return {
            "title": _line(approval.change.title),
            "commit": approval.commit_sha[:10],
            "approver": _line(approval.author_name),
            "is_automatic": approval.change.suggestion.is_automatic,
            "override": _line(approval.override_reason),
            "gates": gates,
        }


def without_log_commits(mirror: Mirror, head: str, fork: str) -> str:
    """The latest commit that touches anything but logs. Those above it have its verdict."""
    paths = ("--", ".", f":(exclude){SESSIONS}")
    found = mirror.git("rev-list", "-1", "--first-parent", head, f"^{fork}", *paths, env={"GIT_LITERAL_PATHSPECS": "0"})
    return found.stdout.decode().strip() or head


@dataclass(frozen=True)
class LogCommit:
    path: str
    text: str
    sha: str = ""  # Empty in a preview.


def pushed_log(approval: Approval) -> LogCommit | None:
    """QUAD's first commit of a log above the approved one."""
    repository, mirror = approval.change.repository, Mirror(approval.change.repository)
    pull_request = repository.pull_requests.filter(head_branch=approval.branch).first()
    head = mirror.branch_head(approval.branch) or (pull_request.head_commit if pull_request else "")
    if not (head and mirror.contains(head, approval.commit_sha)):
        return None
    only_quads = ("--fixed-strings", f"--committer=<{QUAD_IDENTITY.email}>", f"--grep={SUBJECT} ")
    above = ("--no-merges", "--reverse", head, f"^{approval.commit_sha}")
    found = mirror.git("rev-list", *only_quads, *above, "--", SESSIONS).stdout.decode().split()
    for sha in found:
        tree = mirror.tree(sha)
        for difference in mirror.tree(f"{sha}~").differences(tree):
            if approval.commit_sha[:10] in (text := text_of(tree, difference.path)):
                return LogCommit(difference.path, text, sha)
    return None


def preview_log(change: Change, approver: Membership) -> LogCommit:
    approval = Approval(change=copy(change), commit_sha="(new)", author_name=str(approver), approved_at=timezone.now())
    session = Session(Base.of(change), change.title, [approval], list(change.tickets.all()), evidence_for(change))
    return LogCommit(session.path, session.as_markdown(tree_of(change)))


def _author_and_message(session: Session) -> tuple[Identity, str]:
    """A sign-off counts only if it is the author's, so an approver who has signed off is the log's author too."""
    last, subject = session.approvals[-1], session.tickets[0].key if session.tickets else "this change"
    message = f"{SUBJECT} {subject}\n\nGenerated-by: QUAD\n"
    if not is_signed_off(last.message):
        return QUAD_IDENTITY, message
    author = Identity(last.author_name, last.author_email)
    return author, f"{message}Signed-off-by: {author.name} <{author.email}>\n"


def commit_session_log(job: RunningJob, branch: str, session: Session) -> None:
    """Safe to repeat: a log that already tells of every approval is left alone, with whatever people have added."""
    repository, mirror = session.fork.repository, Mirror(session.fork.repository)
    if not has_memory(session.fork.tree()):
        return
    with exclusive(f"push {repository.job_subject}"):
        head = mirror.branch_head(branch)
        if head is None or mirror.contains(repository.head_commit, head):
            return
        source = CommitSource(repository.name, mirror.tree(head), head)
        if session.is_logged_in(source.tree) or source.obstacle_to(session.path):
            return
        logged = source.tree.with_files(
            {session.path: with_block(source, session.path, session.as_markdown(source.tree))}
        )
        author, message = _author_and_message(session)
        job.checkpoint()
        mirror.push(mirror.commit(logged, [head], message, author, session.approvals[-1].approved_at), branch)
    job.report(f"Added the session log, {session.path}")
