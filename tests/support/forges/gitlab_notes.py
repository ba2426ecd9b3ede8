"""The GitLab stand-in's issues, notes and discussions."""

import re
import secrets
from collections import defaultdict

from tests.support.forges.gitlab_shapes import matching, new, note, now, paged, refusal, user
from tests.support.forges.serving import Reply

QUICK_ACTION = re.compile(r"^/(merge|close|approve|assign|label)(?: [^\n]*)?(?:\s*\n|$)", re.IGNORECASE | re.MULTILINE)
VERDICTS = {"approved": "approved this merge request", "changes_requested": "requested changes"}


def numbered_lines(diff):
    """The old and the new number of each line."""
    for start, hunk in re.findall(r"(?ms)^@@ (.*?) @@.*?\n(.*?)(?=^@@|\Z)", diff):
        old, new_line = (abs(int(side.partition(",")[0])) - 1 for side in start.split())
        for sign in (line[:1] for line in hunk.splitlines() if not line.startswith("\\")):
            old, new_line = old + (sign != "+"), new_line + (sign != "-")
            yield None if sign == "+" else old, None if sign == "-" else new_line


class Notes:
    def __init__(self):
        self.issues, self.uploads, self.quick_actions = {}, {}, []
        self.discussions, self.issue_notes, self._label_events = (defaultdict(list) for _ in range(3))
        self.routes += [
            ("GET", r"/merge_requests/(\d+)/discussions", lambda request, iid: paged(request, self.discussions[iid])),
            ("POST", r"/merge_requests/(\d+)/discussions", self._create_thread),
            ("POST", r"/merge_requests/(\d+)/discussions/(\w+)/notes", self._create_reply),
            ("POST", r"/merge_requests/(\d+)/notes", self._create_note),
            ("GET", "/issues", self._list_issues),
            ("GET", r"/issues/(\d+)", lambda _, number: Reply(200, self.issues[number])),
            ("GET", r"/issues/(\d+)/notes", self._list_issue_notes),
            ("GET", r"/issues/(\d+)/notes/(\d+)", lambda _, *ids: Reply(200, self._issue_note(*ids))),
            ("POST", r"/issues/(\d+)/notes", self._create_issue_note),
            (
                "GET",
                r"/issues/(\d+)/resource_label_events",
                lambda request, iid: paged(request, self._label_events[iid]),
            ),
            (
                "GET",
                r"/uploads/(\w+)/([^/]+)",
                lambda _, *key: Reply(200, self.uploads[key], {"Content-Type": "image/png"}),
            ),
        ]

    def _run_quick_actions(self, text):
        """They are recorded, and taken out of the text."""
        text = text.replace("\r", "")
        self.quick_actions += QUICK_ACTION.findall(text)
        return QUICK_ACTION.sub("", text).rstrip()

    # Issues

    def open_issue(self, title, body="", labels=(), by="acme", confidential=False):
        number = len(self.issues) + 1
        about = {"iid": number, "web_url": f"{self.web}/-/issues/{number}", "author": user(by), "issue_type": "issue"}
        self.issues[number] = new(title=title, state="opened", labels=[], confidential=confidential, **about)
        self.edit_issue(number, labels=labels, by=by, body=body)
        return number

    def edit_issue(self, number, labels=None, by="acme", **fields):
        issue = self.issues[number]
        if labels is not None:
            for name in sorted(set(issue["labels"]) ^ set(labels)):
                action = "add" if name in labels else "remove"
                self._label_events[number].append(new(user=user(by), label={"id": 1, "name": name}, action=action))
            fields["labels"] = list(labels)
        if "body" in fields:
            fields["description"] = fields.pop("body") or None
            self.issue_notes[number].append(note(by, "changed the description", system=True))
        if "title" in fields:
            change = f"changed title from **{issue['title']}** to **{fields['title']}**"
            self.issue_notes[number].append(note(by, change, system=True))
        if fields.get("state") == "open":
            fields["state"] = "opened"
        issue.update(fields, updated_at=now())

    def comment_on_issue(self, number, body, by="acme", **fields):
        """Return its id."""
        self.edit_issue(number)
        self.issue_notes[number].append(note(by, self._run_quick_actions(body), **fields))
        return self.issue_notes[number][-1]["id"]

    def issue_comments(self, number):
        return [found["body"] for found in self.issue_notes[number] if not found["system"]]

    def attach_image(self, number, content, name="screen.png", comment_id=None):
        """As if pasted into the issue's text, or into this comment's. Return its link there."""
        secret = secrets.token_hex(16)
        self.uploads[secret, name], link = content, f"/uploads/{secret}/{name}"
        written, key = (
            (self._issue_note(number, comment_id), "body") if comment_id else (self.issues[number], "description")
        )
        written.update({key: f"{written[key] or ''}\n\n![{name}]({link}){{width=300}}"}, updated_at=now())
        return link

    def _issue_note(self, number, note_id):
        return {found["id"]: found for found in self.issue_notes[number]}[note_id]

    def _in_asked_order(self, request, items):
        return items if request.query.get("sort") == "asc" else items[::-1]

    def _list_issues(self, request):
        since = request.query.get("updated_after", "").removesuffix("Z")
        found = [issue for issue in matching(request, self.issues.values(), "state") if issue["updated_at"] >= since]
        return paged(request, self._in_asked_order(request, found))

    def _list_issue_notes(self, request, number):
        return paged(request, self._in_asked_order(request, self.issue_notes[self.issues[number]["iid"]]))

    def _create_issue_note(self, request, number):
        return Reply(
            201, self._issue_note(number, self.comment_on_issue(number, request.body["body"], request.account))
        )

    # Merge requests

    def _discuss(self, number, by, body, is_thread=False, **fields):
        self._summary(number)["updated_at"] = now()
        if is_thread:
            fields |= {
                "resolvable": True,
                "resolved": False,
                "type": "DiffNote" if "position" in fields else "DiscussionNote",
            }
        notes = [note(by, self._run_quick_actions(body), **fields)]
        self.discussions[number].append({"id": secrets.token_hex(20), "individual_note": not is_thread, "notes": notes})
        return self.discussions[number][-1]

    def comment(self, number, body, by="acme", **fields):
        """Return its id."""
        return self._discuss(number, by, body, **fields)["notes"][0]["id"]

    def delete_comment(self, number, comment_id):
        self.merge_requests[number]["updated_at"] = now()
        self.discussions[number][:] = [one for one in self.discussions[number] if one["notes"][0]["id"] != comment_id]

    def review(self, number, body="", notes=(), by="acme", stance="commented"):
        """Each note is a path, a line on the new side, and a text. The summary becomes a comment, as on GitLab."""
        if stance == "unsent":  # Only its writer can list a draft note.
            return
        refs = self._details(number)["diff_refs"]
        for path, line, text in notes:
            place = {"position_type": "text", "old_path": path, "new_path": path, "old_line": None, "new_line": line}
            self._discuss(number, by, text, is_thread=True, position=refs | place)
        if body:
            self.comment(number, body, by)
        if stance in VERDICTS:
            self.comment(number, VERDICTS[stance], by, system=True)

    def resolve(self, number, text):
        """The thread that starts with this text."""
        for found in next(one for one in self.discussions[number] if one["notes"][0]["body"] == text)["notes"]:
            found["resolved"] = True

    def _notes(self, number):
        return [found for one in self.discussions[number] for found in one["notes"] if not found["system"]]

    def comments(self, number):
        return [found["body"] for found in self._notes(number) if "position" not in found]

    def line_comments(self, number):
        placed = ((found["position"], found["body"]) for found in self._notes(number) if "position" in found)
        return [(place["new_path"], place.get("new_line") or place["old_line"], body) for place, body in placed]

    def _create_note(self, request, number):
        return Reply(201, self._discuss(number, request.account, request.body["body"])["notes"][0])

    def _is_in_diff(self, number, place):
        if not any(self._diff_refs(version).items() <= place.items() for version in self._versions[number]):
            return False
        return any(
            (place.get("old_line"), place.get("new_line")) in numbered_lines(file["diff"])
            for file in self._diffs(place["base_sha"], place["head_sha"])
            if (file["old_path"], file["new_path"]) == (place["old_path"], place["new_path"])
        )

    def _create_thread(self, request, number):
        body, place = request.body["body"], request.body["position"]
        if not self._is_in_diff(number, place):
            return refusal(400, '400 Bad request - Note {:line_code=>["must be a valid line code"]}')
        return Reply(201, self._discuss(number, request.account, body, is_thread=True, position=place))

    def _create_reply(self, request, number, thread):
        notes = {one["id"]: one for one in self.discussions[number]}[thread]["notes"]
        same = {
            name: value for name, value in notes[0].items() if name in ("position", "type", "resolvable", "resolved")
        }
        notes.append(note(request.account, self._run_quick_actions(request.body["body"]), **same))
        self.merge_requests[number]["updated_at"] = now()
        return Reply(201, notes[-1])
