"""The GitHub stand-in's pull requests."""

from tests.support.forges.github_replies import invalid, paged, refusal
from tests.support.forges.github_shapes import now
from tests.support.forges.serving import Reply

METHODS = {"merge": "Merge commits", "squash": "Squash merges", "rebase": "Rebase merges"}
TOO_LONG = "body is too long (maximum is 65536 characters)"


class Pulls:
    def __init__(self):
        self.pulls, self.offers_drafts = {}, True
        self.methods, self.methods_of_branch, self.needs_review = set(METHODS), set(METHODS), False
        self.needed_status, self.undecided_readings = None, 0
        self.routes += [
            ("GET", "/pulls", "pull_requests", self._list_pulls),
            ("POST", "/pulls", "pull_requests", self._create_pull),
            ("GET", r"/pulls/(\d+)", "pull_requests", self._get_pull),
            ("PATCH", r"/pulls/(\d+)", "pull_requests", self._edit_pull),
            ("PUT", r"/pulls/(\d+)/merge", "contents", self._merge_pull),
        ]

    def open_pull_request(self, branch, title="Someone's work", body="", by="acme", base="main", draft=False):
        number, branches = self._next_number(), self.remote.branches()
        sides = {"head": self.shapes.side(branch, branches[branch]), "base": self.shapes.side(base, branches[base])}
        self.pulls[number] = self.shapes.pull(number, by, title, body or None) | sides | {"draft": draft}
        self.git("update-ref", f"refs/pull/{number}/head", branches[branch])
        return number

    def open_from_fork(self, files, by, branch="patch"):
        commit = self.commit(files, branch="in-a-fork")
        number = self.open_pull_request("in-a-fork", by=by)
        self.git("branch", "--delete", "--force", "in-a-fork")
        self.pulls[number]["head"] = self.shapes.side(branch, commit, by)
        return number

    def pull_request(self, number):
        found = self._summary(number)
        status = self.statuses(found["head"]["sha"]).get(self.needed_status, ("expected", ""))[0]
        is_blocked = self.needs_review or (self.needed_status and status != "success")
        state = "blocked" if is_blocked else "clean" if self._merged_tree(found) else "dirty"
        return found | self.shapes.pull_details(bool(found["merged_at"]), state)

    def merge(self, number, method="merge"):
        self._land(number, method, "")
        self.git("branch", "--delete", "--force", self.pulls[number]["head"]["ref"])

    def close(self, number):
        found = self._summary(number) if number in self.pulls else self.issues[number]
        found.update(state="closed", closed_at=now(), updated_at=now())

    def reopen(self, number):
        (self.pulls | self.issues)[number].update(state="open", closed_at=None, updated_at=now())

    def allow_only_squashing(self):
        self.methods = {"squash"}

    def require_a_review(self):
        """As for an administrator's token, the merge call itself would still succeed."""
        self.needs_review = True

    def require_status(self, name):
        self.needed_status = name

    def _get_pull(self, _, number):
        found = self.pull_request(number)
        if self.undecided_readings:
            self.undecided_readings -= 1
            found |= self.shapes.pull_details(False, "unknown")
        return Reply(200, found)

    def _next_number(self):
        return len(self.pulls) + len(self.issues) + 1

    def _summary(self, number, branches=None):
        """As in a list, which says nothing of mergeability."""
        found = self.pulls[number]
        head = found["head"]
        if found["state"] == "open" and head["label"].startswith("acme:"):
            commit = (branches or self.remote.branches()).get(head["ref"])
            if commit is None:
                found.update(state="closed", closed_at=now(), updated_at=now())
            elif commit != head["sha"]:
                head["sha"], found["updated_at"] = commit, now()
                self.git("update-ref", f"refs/pull/{number}/head", commit)
        return found

    def _list_pulls(self, request):
        query, branches = request.query, self.remote.branches()
        head = query.get("head", "") if ":" in query.get("head", "") else ""  # Without the owner, GitHub ignores it.
        found = [
            pull
            for pull in (self._summary(number, branches) for number in reversed(self.pulls))
            if query.get("state", "open") in ("all", pull["state"])
            and head in ("", pull["head"]["label"])
            and query.get("base") in (None, pull["base"]["ref"])
        ]
        if query.get("sort") == "updated":
            found.sort(key=lambda pull: pull["updated_at"], reverse=query.get("direction") == "desc")
        return paged(request, found)

    def _create_pull(self, request):
        fields, branches = request.body, self.remote.branches()
        head, base, body, draft = fields["head"], fields["base"], fields.get("body", ""), fields.get("draft", False)
        for name in ("base", "head"):
            if fields[name] not in branches:
                return invalid(field=name, code="invalid")
        if len(body) > 65536:
            return invalid(message=TOO_LONG)
        if draft and not self.offers_drafts:
            return invalid(message="Draft pull requests are not supported in this repository.")
        if any(pull["state"] == "open" and pull["head"]["ref"] == head for pull in self.pulls.values()):
            return invalid(message=f"A pull request already exists for acme:{head}.")
        if not self.git("rev-list", f"{base}..{head}"):
            return invalid(message=f"No commits between {base} and {head}")
        number = self.open_pull_request(head, fields["title"], body, request.account, base, draft)
        return Reply(201, self.pulls[number] | self.shapes.pull_details(False, "unknown"))

    def _edit_pull(self, request, number):
        if len(request.body.get("body", "")) > 65536:
            return invalid(message=TOO_LONG)
        self.pulls[number].update(request.body, updated_at=now())
        if "state" in request.body:
            (self.close if request.body["state"] == "closed" else self.reopen)(number)
        return Reply(200, self.pull_request(number))

    def _merge_pull(self, request, number):
        fields, found = request.body, self._summary(number)
        method = fields.get("merge_method", "merge")
        if found["state"] != "open" or not self._merged_tree(found):
            return refusal(405, "Pull Request is not mergeable")
        if fields.get("sha") not in (None, found["head"]["sha"]):
            return refusal(409, "Head branch was modified. Review and try the merge again.")
        if method not in self.methods & self.methods_of_branch:
            return refusal(405, f"{METHODS[method]} are not allowed on this repository.")
        commit = self._land(number, method, fields.get("commit_message", ""))
        return Reply(200, {"sha": commit, "merged": True, "message": "Pull Request successfully merged"})

    def _merged_tree(self, found):
        try:
            return self.git("merge-tree", "--write-tree", found["base"]["ref"], found["head"]["sha"])
        except AssertionError:  # A conflict.
            return None

    def _land(self, number, method, message):
        found = self._summary(number)
        base = found["base"]["ref"]
        parents = ["-p", base, *(["-p", found["head"]["sha"]] if method == "merge" else [])]
        commit = self.git("commit-tree", self._merged_tree(found), *parents, "-m", f"Merge #{number}\n\n{message}")
        self.git("update-ref", f"refs/heads/{base}", commit)
        found.update(state="closed", merge_commit_sha=commit, merged_at=now(), closed_at=now(), updated_at=now())
        return commit
