"""Issues. Their numbers are their own, so #7 and !7 may both exist."""

import re
from datetime import UTC, datetime
from urllib.parse import unquote

from gitops.forges.base import Denied
from gitops.forges.gitlab.client import GitLabClient
from gitops.forges.gitlab.discussions import as_comment, note_fields
from gitops.forges.gitlab.schemas import Issue, LabelEvent, Note
from gitops.forges.hosted.forge import segment
from gitops.forges.text import image_links
from gitops.forges.values import ForgeFeedback, ForgeImage, ForgeIssue, ForgeLabelEvent
from quad.core.text import one_line

_EDIT = re.compile(r"changed (the description|title)")  # System notes are stored in English.


class Issues(GitLabClient):
    """Confidential ones are left out: every member can read a ticket, and its text reaches a merge request."""

    def list_issues(self, changed_since: datetime | None = None) -> list[ForgeIssue]:
        since = {"updated_after": f"{changed_since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"} if changed_since else {}
        with self.asking("list issues"):
            answers = self._list(Issue, "/issues", state="all", sort="asc", **since)  # A new issue shifts no page.
            found = {answer.iid: answer.describe() for answer in answers if not answer.confidential}
        return [found[number] for number in sorted(found)]

    def get_issue(self, number: int) -> ForgeIssue:
        with self.asking(f"read #{number}"):
            issue = Issue.model_validate(self._send("GET", f"/issues/{number}"))
        if issue.confidential:
            raise Denied(f"#{number} is confidential, so QUAD does not read it.")
        return issue.describe()

    def last_edited(self, number: int) -> datetime | None:
        with self.asking(f"read when #{number} was edited"):
            notes = self._list(Note, f"/issues/{number}/notes", sort="asc")
            return max((note.created_at for note in notes if note.system and _EDIT.search(note.body)), default=None)

    def list_comments(self, number: int) -> list[ForgeFeedback]:
        page = f"{self.site}/{self.address.full_name}/-/issues/{number}"
        with self.asking(f"read the comments on #{number}"):
            notes = self._list(Note, f"/issues/{number}/notes", sort="asc")
            return self._in_order(as_comment(note, page) for note in notes if note.is_comment)

    def comment_on_issue(self, number: int, body: str) -> None:
        with self.asking(f"comment on #{number}"):
            self._send("POST", f"/issues/{number}/notes", note_fields(body))

    def list_label_events(self, number: int) -> list[ForgeLabelEvent]:
        with self.asking(f"read who labelled #{number}"):
            events = {event.id: event for event in self._list(LabelEvent, f"/issues/{number}/resource_label_events")}
        return [
            ForgeLabelEvent(str(key), event.label.name, one_line(event.user.username)[:200], event.created_at)
            for key, event in sorted(events.items())
            if event.action == "add" and event.label and event.user
        ]

    def list_images(self, number: int, comment_id: str = "") -> list[ForgeImage]:
        """Each is asked of this project, whichever one its link names."""
        if comment_id:
            with self.asking(f"read a comment on #{number}"):
                text = Note.model_validate(self._send("GET", f"/issues/{number}/notes/{segment(comment_id)}")).body
        else:
            text = self.get_issue(number).body
        site, project = re.escape(self.site), re.escape(self.address.full_name)
        upload = re.compile(rf"(?:(?:{site})?/(?:{project}|-/project/\d+))?/uploads/([0-9a-f]{{32}})/([^/?#]+)")
        return [
            ForgeImage(name, link, f"{self.address.api}{self.root}/uploads/{found[1]}/{segment(name)}")
            for link in image_links(text)
            if (found := upload.fullmatch(link)) and "/" not in (name := one_line(unquote(found[2])))
        ]
