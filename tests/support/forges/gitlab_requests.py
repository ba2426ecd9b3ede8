"""The GitLab stand-in's merge requests."""

import re
from collections import defaultdict

from tests.support.forges.gitlab_shapes import PROJECT_ID, invalid, matching, new, now, paged, refusal, user
from tests.support.forges.serving import Reply


class MergeRequests:
    def __init__(self):
        self.merge_requests, self._versions = {}, defaultdict(list)
        self.needs_review, self.undecided_readings = False, 0
        self.routes += [
            ("GET", "/merge_requests", self._list_requests),
            ("POST", "/merge_requests", self._create_request),
            ("GET", r"/merge_requests/(\d+)", self._get_request),
            ("PUT", r"/merge_requests/(\d+)", self._edit_request),
            ("PUT", r"/merge_requests/(\d+)/merge", self._merge_request),
            ("GET", r"/merge_requests/(\d+)/versions", self._list_versions),
            ("GET", r"/merge_requests/(\d+)/versions/(\d+)", self._get_version),
        ]

    def open_pull_request(self, branch, title="Someone's work", body="", by="acme", base="main", draft=False):
        number = len(self.merge_requests) + 1
        self.merge_requests[number] = new(
            iid=number,
            web_url=f"{self.web}/-/merge_requests/{number}",
            state="opened",
            author=user(by),
            source_branch=branch,
            target_branch=base,
            source_project_id=PROJECT_ID,
            target_project_id=PROJECT_ID,
            detailed_merge_status="unchecked",
            **dict.fromkeys(("sha", "merge_commit_sha", "squash_commit_sha", "merged_at", "closed_at")),
        )
        self._summary(number)
        self._describe(number, title="Draft: " * draft + title, description=body)
        return number

    def open_from_fork(self, files, by, branch="patch"):
        self.commit(files, branch="in-a-fork")
        number = self.open_pull_request("in-a-fork", by=by)
        self.merge_requests[number].update(source_branch=branch, source_project_id=PROJECT_ID + 1)
        self.git("branch", "--delete", "--force", "in-a-fork")
        return number

    def pull_request(self, number):
        """With the names that the other forges use, too."""
        found = self._details(number)
        return found | {"html_url": found["web_url"], "body": found["description"]}

    def merge(self, number):
        self._land(number, "")
        self.git("branch", "--delete", "--force", self.merge_requests[number]["source_branch"])

    def close(self, number):
        self._summary(number).update(state="closed", closed_at=now(), updated_at=now())

    def reopen(self, number):
        self.merge_requests[number].update(state="opened", closed_at=None, updated_at=now())

    def allow_only_squashing(self):
        self.settings["squash_option"] = "always"

    def require_a_review(self):
        self.needs_review = True

    def _describe(self, number, **fields):
        found = self.merge_requests[number]
        if "description" in fields:
            fields["description"] = self._run_quick_actions(fields["description"]) or None
        found.update(fields, updated_at=now())
        found["draft"] = found["title"].lower().startswith(("draft:", "[draft]", "(draft)"))

    def _summary(self, number):
        """As in a list, which does not check whether it can be merged."""
        found = self.merge_requests[number]
        if found["state"] == "opened" and found["source_project_id"] == PROJECT_ID:
            branches = self.remote.branches()
            head, start = branches.get(found["source_branch"]), branches[found["target_branch"]]
            if head is None:
                found.update(state="closed", closed_at=now(), updated_at=now())
            elif head != found["sha"]:
                found.update(sha=head, updated_at=now())
                self.git("update-ref", f"refs/merge-requests/{number}/head", head)
                base = self.git("merge-base", start, head)
                self._versions[number].append(new(base_commit_sha=base, start_commit_sha=start, head_commit_sha=head))
        return found

    def _diff_refs(self, version):
        return {f"{name}_sha": version[f"{name}_commit_sha"] for name in ("base", "start", "head")}

    def _merged_tree(self, found):
        try:
            return self.git("merge-tree", "--write-tree", found["target_branch"], found["sha"])
        except AssertionError:  # A conflict.
            return None

    def _details(self, number):
        found = self._summary(number)
        pipeline = self._head_pipeline(found)
        progress = pipeline["status"] if pipeline else ""
        needs_pipeline = self.settings["only_allow_merge_if_pipeline_succeeds"]
        obstacles = {
            "not_open": found["state"] != "opened",
            "draft_status": found["draft"],
            "conflict": not self._merged_tree(found),
            "not_approved": self.needs_review,
            "ci_still_running": needs_pipeline and progress in ("pending", "running"),
            "ci_must_pass": needs_pipeline and progress != "success",
        }
        status = next((name for name, applies in obstacles.items() if applies), "mergeable")
        refs = self._diff_refs(self._versions[number][-1])
        return found | {"detailed_merge_status": status, "head_pipeline": pipeline, "diff_refs": refs}

    def _get_request(self, _, number):
        found = self._details(number)
        if self.undecided_readings:
            self.undecided_readings -= 1
            found["detailed_merge_status"] = "checking"
        return Reply(200, found)

    def _list_requests(self, request):
        found = [self._summary(number) for number in reversed(self.merge_requests)]
        found.sort(key=lambda one: one[request.query.get("order_by", "created_at")], reverse=True)
        return paged(request, matching(request, found, "state", "source_branch", "target_branch"))

    def _create_request(self, request):
        fields = request.body if request.content else {}
        if missing := [name for name in ("title", "source_branch", "target_branch") if name not in fields]:
            return invalid(", ".join(f"{name} is missing" for name in missing))
        branch, base = fields["source_branch"], fields["target_branch"]
        if len(fields["title"]) > 255:
            return refusal(400, {"title": ["is too long (maximum is 255 characters)"]})
        if branch not in self.remote.branches():
            return refusal(400, {"source_branch": ["does not exist"]})
        for other in self.merge_requests.values():
            if (other["state"], other["source_branch"], other["source_project_id"]) == ("opened", branch, PROJECT_ID):
                return refusal(
                    409, [f"Another open merge request already exists for this source branch: !{other['iid']}"]
                )
        number = self.open_pull_request(branch, fields["title"], fields["description"], request.account, base)
        return Reply(201, self.merge_requests[number] | {"detailed_merge_status": "preparing", "diff_refs": None})

    def _edit_request(self, request, number):
        fields = request.body
        if event := fields.pop("state_event", None):
            {"close": self.close, "reopen": self.reopen}[event](number)
        self._describe(number, **fields)
        return Reply(200, self._details(number))

    def _merge_request(self, request, number):
        fields, found = request.body, self._details(number)
        if not self._may_change(request, found["target_branch"]):
            return refusal(401, "401 Unauthorized")
        if found["detailed_merge_status"] != "mergeable":
            return refusal(405, "405 Method Not Allowed")
        if fields["sha"] != found["sha"]:
            return refusal(409, f"SHA does not match HEAD of source branch: {found['sha']}")
        if self.settings["squash_option"] == "always" and not fields.get("squash"):
            return refusal(422, "Branch cannot be merged")
        self._land(number, fields.get("merge_commit_message", ""), is_squashed=fields.get("squash"))
        return Reply(200, self._details(number))

    def _land(self, number, message, is_squashed=False):
        found = self._summary(number)
        base, head, tree = found["target_branch"], found["sha"], self._merged_tree(found)
        if is_squashed:
            fork = self.git("merge-base", base, head)
            head = found["squash_commit_sha"] = self.git(
                "commit-tree", f"{head}^{{tree}}", "-p", fork, "-m", "Squashed"
            )
        commit = self.git("commit-tree", tree, "-p", base, "-p", head, "-m", message or f"Merge !{number}")
        self.git("update-ref", f"refs/heads/{base}", commit)
        found.update(state="merged", merge_commit_sha=commit, merged_at=now(), updated_at=now())
        for issue in re.findall(r"(?i)\bcloses #(\d+)", found["description"] or ""):
            self.edit_issue(int(issue), state="closed")

    def _list_versions(self, request, number):
        return paged(request, self._versions[self._summary(number)["iid"]][::-1])

    def _diffs(self, base, head):
        diffs = []
        for row in self.git("diff", "--name-status", "--find-renames=25%", base, head).splitlines():
            paths = row.split("\t")[1:]
            text = "".join(self.git("diff", "--find-renames=25%", base, head, "--", *paths).partition("@@")[1:])
            diffs.append({"old_path": paths[0], "new_path": paths[-1], "diff": f"{text}\n"})
        return diffs

    def _get_version(self, _, number, version_id):
        version = {found["id"]: found for found in self._versions[number]}[version_id]
        return Reply(200, version | {"diffs": self._diffs(version["base_commit_sha"], version["head_commit_sha"])})
