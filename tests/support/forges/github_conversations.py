"""The GitHub stand-in's issues, comments and reviews."""

import re
import uuid
from collections import defaultdict

from tests.support.forges.github_pulls import TOO_LONG
from tests.support.forges.github_replies import HELP, invalid, paged
from tests.support.forges.github_shapes import now
from tests.support.forges.serving import Reply

STANCES = {
    "commented": "COMMENTED",
    "approved": "APPROVED",
    "changes_requested": "CHANGES_REQUESTED",
    "unsent": "PENDING",
}


class Conversations:
    def __init__(self):
        self.issues = {}
        self._comments, self._reviews, self._line_comments, self._events = (defaultdict(list) for _ in range(4))
        self.uploads, self._resolved, self._edited_at = {}, set(), {}
        self.routes += [
            ("GET", "/issues", "issues", self._list_issues),
            ("GET", r"/issues/(\d+)", "issues", self._get_issue),
            ("GET", r"/issues/comments/(\d+)", "issues", self._get_comment),
            ("GET", r"/issues/(\d+)/events", "issues", self._lister(self._events)),
            ("GET", r"/issues/(\d+)/comments", "pull_requests", self._lister(self._comments)),
            ("POST", r"/issues/(\d+)/comments", "pull_requests", self._create_comment),
            ("GET", r"/pulls/(\d+)/reviews", "pull_requests", self._lister(self._reviews)),
            ("POST", r"/pulls/(\d+)/reviews", "pull_requests", self._create_review),
            ("GET", r"/pulls/(\d+)/comments", "pull_requests", self._lister(self._line_comments)),
            ("POST", r"/pulls/(\d+)/comments/(\d+)/replies", "pull_requests", self._create_reply),
        ]

    def open_issue(self, title, body="", labels=(), by="acme"):
        number = self._next_number()
        self.issues[number] = self.shapes.issue(number, by, title, body or None)
        self.edit_issue(number, labels=labels, by=by)
        return number

    def edit_issue(self, number, labels=None, by="acme", **fields):
        if labels is not None:
            before = {label["name"] for label in self.issues[number]["labels"]}
            for name in sorted(before ^ set(labels)):
                self._events[number].append(self.shapes.label_event(by, name, is_added=name in labels))
            fields["labels"] = [self.shapes.label(name) for name in labels]
        if "body" in fields:
            self._edited_at[number] = now()
        if "title" in fields:
            renamed = self.shapes.label_event(by, "", is_added=True) | {"event": "renamed"}
            del renamed["label"]
            renamed["rename"] = {"from": self.issues[number]["title"], "to": fields["title"]}
            self._events[number].append(renamed)
        self.issues[number].update(fields, updated_at=now())

    def _last_edit(self, variables):
        """GraphQL."""
        return Reply(
            200, {"data": {"repository": {"issue": {"lastEditedAt": self._edited_at.get(variables["number"])}}}}
        )

    def attach_image(self, number, content, name="screen.png", comment_id=None):
        """As if pasted into the issue's text, or into this comment's. Return its link there."""
        key = str(uuid.uuid4())
        self.uploads[key], link = content, f"{self.site}/user-attachments/assets/{key}"
        written = self._comment_with(comment_id) if comment_id else self.issues[number]
        written.update(body=f'{written["body"] or ""}\n\n<img alt="{name}" src="{link}" />', updated_at=now())
        return link

    def comment_on_issue(self, number, body, by="acme"):
        return self.comment(number, body, by)

    def issue_comments(self, number):
        return self.comments(number)

    def comment(self, number, body, by="acme"):
        """Return its id."""
        self._touch(number)
        self._comments[number].append(self.shapes.comment(number, by, body))
        return self._comments[number][-1]["id"]

    def delete_comment(self, number, comment_id):
        self._touch(number)
        self._comments[number][:] = [found for found in self._comments[number] if found["id"] != comment_id]

    def review(self, number, body="", notes=(), by="acme", stance="commented"):
        """Each note is a path, a line on the new side, and a text."""
        placed = [{"path": path, "line": line, "body": text} for path, line, text in notes]
        self._add_review(number, by, body, self._summary(number)["head"]["sha"], STANCES[stance], placed)

    def dismiss_last_review(self, number):
        self._reviews[number][-1]["state"] = "DISMISSED"

    def resolve(self, number, text):
        """The thread that starts with this text."""
        self._resolved |= {found["id"] for found in self._line_comments[number] if found["body"] == text}

    def _list_threads(self, variables):
        """GraphQL, a thread to a page."""
        firsts = [found["id"] for found in self._line_comments[variables["number"]] if "in_reply_to_id" not in found]
        index = int(variables.get("after", 0))
        comments = {"nodes": [{"fullDatabaseId": str(firsts[index])}]}
        threads = {
            "pageInfo": {"hasNextPage": index + 1 < len(firsts), "endCursor": str(index + 1)},
            "nodes": [{"isResolved": firsts[index] in self._resolved, "comments": comments}],
        }
        return Reply(200, {"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}})

    def comments(self, number):
        return [comment["body"] for comment in self._comments[number]]

    def reviews(self, number):
        return [review["body"] for review in self._reviews[number] if review["body"]]

    def line_comments(self, number):
        return [(comment["path"], comment["line"], comment["body"]) for comment in self._line_comments[number]]

    def _touch(self, number):
        (self.pulls | self.issues)[number]["updated_at"] = now()

    def _lister(self, lists):
        return lambda request, number: paged(request, lists[(self.pulls | self.issues)[number]["number"]])

    def _issues_and_pulls(self):
        found = dict(self.issues)
        for number, pull in self.pulls.items():
            tie = dict.fromkeys(("url", "html_url", "diff_url", "patch_url"), pull["url"])
            same = {name: pull[name] for name in ("state", "html_url", "created_at", "updated_at")}
            found[number] = (
                self.shapes.issue(number, "acme", pull["title"], pull["body"]) | same | {"pull_request": tie}
            )
        return found

    def _get_issue(self, request, number):
        return self._rendered(request, self._issues_and_pulls()[number])

    def _comment_with(self, comment_id):
        return {found["id"]: found for comments in self._comments.values() for found in comments}[comment_id]

    def _get_comment(self, request, comment_id):
        return self._rendered(request, self._comment_with(comment_id))

    def _rendered(self, request, issue):
        if "full+json" not in request.headers.get("accept", ""):
            return Reply(200, issue)
        signed = re.sub(r"/user-attachments/assets/([\w-]+)", r"/storage/user/1/9-\1.png?jwt=1", issue["body"] or "")
        return Reply(200, issue | {"body_html": signed})

    def _serve_upload(self, request):
        if "authorization" in request.headers or "jwt" not in request.query:
            return Reply(404, b"Not Found")
        return Reply(200, self.uploads[request.path.partition("-")[2][:-4]], {"Content-Type": "image/png"})

    def _list_issues(self, request):
        query, found = request.query, self._issues_and_pulls()
        ordered = [found[number] for number in sorted(found, reverse=query.get("direction") != "asc")]
        wanted = [issue for issue in ordered if query.get("state", "open") in ("all", issue["state"])]
        return paged(request, [issue for issue in wanted if issue["updated_at"] >= query.get("since", "")])

    def _create_comment(self, request, number):
        if len(request.body["body"]) > 65536:
            return invalid(message=TOO_LONG)
        self.comment(number, request.body["body"], request.account)
        return Reply(201, self._comments[number][-1])

    def _hunk_of(self, number, commit, note):
        diff = self.git("diff", f"{self.pulls[number]['base']['ref']}...{commit}", "--", note["path"])
        sign = "-" if note.get("side") == "LEFT" else r"\+"
        for hunk in re.split(r"(?m)^(?=@@ )", diff)[1:]:
            start, length = re.search(rf"{sign}(\d+)(?:,(\d+))?", hunk).groups("1")
            if int(start) <= note["line"] < int(start) + int(length):
                return hunk
        return ""

    def _add_review(self, number, by, body, commit, state, notes):
        self._touch(number)
        review = self.shapes.review(number, by, body, commit, state)
        self._reviews[number].append(review)
        for note in notes:
            placed = {"diff_hunk": self._hunk_of(number, commit, note)} | note
            self._line_comments[number].append(self.shapes.line_comment(number, review, placed))
        return review

    def _create_review(self, request, number):
        fields = request.body
        commit, notes = fields.get("commit_id") or self._summary(number)["head"]["sha"], fields.get("comments", [])
        if not all(self._hunk_of(number, commit, note) for note in notes):
            errors = ["Pull request review thread line must be part of the diff"]
            return Reply(422, {"message": "Unprocessable Entity", "errors": errors, **HELP})
        state = {"COMMENT": "COMMENTED", None: "PENDING"}[fields.get("event")]
        return Reply(200, self._add_review(number, request.account, fields.get("body", ""), commit, state, notes))

    def _create_reply(self, request, number, comment_id):
        first = {found["id"]: found for found in self._line_comments[number] if "in_reply_to_id" not in found}[
            comment_id
        ]
        self._add_review(number, request.account, "", first["commit_id"], "COMMENTED", [first | request.body])
        self._line_comments[number][-1]["in_reply_to_id"] = comment_id
        return Reply(201, self._line_comments[number][-1])
