"""A merge request's comments, threads and reviews."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from gitops.forges.base import Denied
from gitops.forges.gitlab.client import GitLabClient, if_offered
from gitops.forges.gitlab.schemas import Discussion, FileDiff, Note, Version
from gitops.forges.gitlab.text import defused, restored
from gitops.forges.hosted.errors import Refusal
from gitops.forges.hosted.forge import segment
from gitops.forges.text import fit_body, signed, with_notes
from gitops.forges.values import ForgeFeedback, LineNote
from gitops.models import Feedback, LineComment

Kind, Stance, Side = Feedback.Kind, Feedback.Stance, LineComment.Side

# GitLab keeps no list of reviews, but writes a system note for each verdict.
_STANCES = {
    "approved this merge request": Stance.APPROVED,
    "unapproved this merge request": Stance.DISMISSED,
    "requested changes": Stance.CHANGES_REQUESTED,
}
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")


def note_fields(body: str) -> dict[str, Any]:
    return {"body": defused(signed(body))}


def as_comment(note: Note, page: str) -> ForgeFeedback:
    url = f"{page}#note_{note.id}"
    return ForgeFeedback(Kind.COMMENT, str(note.id), note.writer, restored(note.body), note.created_at, url)


def _comments(discussion: Discussion, page: str) -> Iterator[ForgeFeedback]:
    notes = [note for note in discussion.notes if note.is_comment]
    thread, is_resolved = "" if discussion.individual_note else discussion.id, all(note.resolved for note in notes)
    for note in notes:
        comment = replace(as_comment(note, page), thread=thread, is_resolved=is_resolved)
        if (place := notes[0].position) is None:
            yield comment
            continue
        yield replace(
            comment,
            kind=Kind.LINE_COMMENT,
            commit=place.head_sha,
            path=place.new_path or place.old_path,
            line=place.new_line or place.old_line,
            side=Side.OLD if place.old_line and not place.new_line else Side.NEW,
        )


def _reviews(discussions: Sequence[Discussion], page: str) -> Iterator[ForgeFeedback]:
    notes = [note for discussion in discussions for note in discussion.notes if note.system]
    last_reset = max((note.id for note in notes if note.body.startswith("reset approvals")), default=0)
    for note in notes:
        if stance := _STANCES.get(note.body):
            is_void = stance == Stance.APPROVED and note.id < last_reset
            yield replace(
                as_comment(note, page), kind=Kind.REVIEW, body="", stance=Stance.DISMISSED if is_void else stance
            )


def _lines_of(diff: str) -> Iterator[dict[str, int]]:
    """Each line's numbers. One that has not changed has both, and GitLab wants both."""
    numbers = {"old_line": 0, "new_line": 0}
    sides = {"-": ["old_line"], "+": ["new_line"], " ": ["old_line", "new_line"]}
    for line in diff.split("\n"):
        if hunk := _HUNK.match(line):
            numbers = {"old_line": int(hunk[1]), "new_line": int(hunk[2])}
        elif names := sides.get(line[:1]):
            yield {name: numbers[name] for name in names}
            numbers |= {name: numbers[name] + 1 for name in names}


def _position(version: Version, note: LineNote) -> dict[str, Any] | None:
    """GitLab leaves a large diff out. Then the line is taken to be a changed one, and GitLab refuses it if not."""
    name = "old_line" if note.side == Side.OLD else "new_line"
    files = version.diffs or [FileDiff(old_path=note.path, new_path=note.path)]
    for file in (file for file in files if file.new_path == note.path):
        lines = _lines_of(file.diff) if file.diff else [{name: note.line}]
        if numbers := next((numbers for numbers in lines if numbers.get(name) == note.line), None):
            return {
                "position_type": "text",
                "base_sha": version.base_commit_sha,
                "start_sha": version.start_commit_sha,
                "head_sha": version.head_commit_sha,
                "old_path": file.old_path,
                "new_path": file.new_path,
                **numbers,
            }
    return None


class Discussions(GitLabClient):
    def list_feedback(self, number: int) -> list[ForgeFeedback]:
        page = f"{self.site}/{self.address.full_name}/-/merge_requests/{number}"
        with self.asking(f"read the reviews and comments on !{number}"):
            discussions = list(self._list(Discussion, f"/merge_requests/{number}/discussions"))
            comments = (comment for discussion in discussions for comment in _comments(discussion, page))
            return self._in_order([*comments, *_reviews(discussions, page)])

    def comment(self, number: int, body: str) -> None:
        with self.asking(f"comment on !{number}"):
            self._send("POST", f"/merge_requests/{number}/notes", note_fields(body))

    def reply(self, feedback: Feedback, body: str) -> None:
        number = feedback.pull_request.number
        if feedback.thread:
            path = f"/merge_requests/{number}/discussions/{segment(feedback.thread)}/notes"
            with suppress(Denied), self.asking(f"reply on !{number}"):  # The thread may have been deleted.
                self._send("POST", path, note_fields(body))
                return
        self.comment(number, body)

    def _version_at(self, number: int, commit: str) -> Version | None:
        path = f"/merge_requests/{number}/versions"
        with if_offered():
            if found := next((one for one in self._list(Version, path) if one.head_commit_sha == commit), None):
                return Version.model_validate(self._send("GET", f"{path}/{found.id}"))
        refs = self._merge_request(number).diff_refs
        if not refs or refs.head_sha != commit:
            return None
        return Version(id=0, base_commit_sha=refs.base_sha, start_commit_sha=refs.start_sha, head_commit_sha=commit)

    def _start_thread(self, number: int, version: Version | None, note: LineNote) -> bool:
        """False if GitLab will not place it."""
        if not (version and (position := _position(version, note))):
            return False
        try:
            self._send("POST", f"/merge_requests/{number}/discussions", note_fields(note.body) | {"position": position})
        except Refusal as refusal:
            if refusal.status not in (400, 422):
                raise
            return False
        return True

    def post_review(self, number: int, commit: str, body: str, notes: Sequence[LineNote] = ()) -> None:
        """Each note is a request of its own, so a try that broke off has left some. The summary comes last."""
        unplaced = []
        if notes:
            posted = {(one.path, one.line, one.body) for one in self.list_feedback(number) if one.is_own}
            new = [note for note in notes if (note.path, note.line, fit_body(note.body.strip())) not in posted]
            with self.asking(f"review !{number}"):
                version = self._version_at(number, commit)
                unplaced = [note for note in new if not self._start_thread(number, version, note)]
        if summary := with_notes(body, unplaced).strip():
            self.comment(number, summary)
