"""The objects in GitHub's replies, with every field that its OpenAPI description requires."""

import itertools
import zlib
from datetime import UTC, datetime

FULL_NAME = "acme/shop"
_ACCOUNT_LINKS = "avatar events followers following gists organizations received_events repos starred subscriptions"
_REPOSITORY_LINKS = """
    archive assignees blobs branches collaborators comments commits compare contents contributors deployments downloads
    events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages merges
    milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees clone
    git ssh svn
"""
_REPOSITORY_COUNTS = """
    forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count network_count
    subscribers_count
"""
_REPOSITORY_FLAGS = "archived disabled fork has_discussions has_downloads has_pages has_projects has_wiki"


def now():
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def links(base, names):
    return {f"{name}_url": f"{base}/{name}" for name in names.split()}


def hrefs(base, names):
    return {"_links": {name: {"href": f"{base}/{name}"} for name in names.split()}}


class Shapes:
    def __init__(self, site):
        self.site, self.api, self.web = site, f"{site}/api/v3/repos/{FULL_NAME}", f"{site}/{FULL_NAME}"
        self.ids = itertools.count(3_000_000_001)  # As on GitHub, they do not fit in 32 bits.

    def thing(self, kind, page=None):
        number, time = next(self.ids), now()
        addresses = {"url": f"{self.api}/{kind}/{number}", "html_url": f"{self.web}/{page or f'{kind}/{number}'}"}
        return {"id": number, "node_id": f"N{number}", "created_at": time, "updated_at": time, **addresses}

    def account(self, login):
        url = f"{self.site}/api/v3/users/{zlib.crc32(login.encode())}"
        names = {"login": login, "id": zlib.crc32(login.encode()), "node_id": login, "url": url, "html_url": url}
        kind = "Bot" if login.endswith("[bot]") else "User"
        return names | links(url, _ACCOUNT_LINKS) | {"type": kind, "site_admin": False, "gravatar_id": ""}

    def profile(self, login):
        unset = dict.fromkeys(("name", "company", "blog", "location", "email", "hireable", "bio"))
        counts = dict.fromkeys(("public_repos", "public_gists", "followers", "following"), 0)
        return self.account(login) | unset | counts | {"created_at": now(), "updated_at": now()}

    def repository(self, owner="acme"):
        return {
            **links(self.api, _REPOSITORY_LINKS),
            **dict.fromkeys(_REPOSITORY_COUNTS.split(), 0),
            **dict.fromkeys(_REPOSITORY_FLAGS.split(), False),
            **dict.fromkeys(("description", "homepage", "language", "license", "mirror_url")),
            **dict.fromkeys(("created_at", "updated_at", "pushed_at"), now()),
            "id": zlib.crc32(owner.encode()),
            "node_id": owner,
            "url": self.api,
            "html_url": self.web,
            "name": "shop",
            "full_name": f"{owner}/shop",
            "owner": self.account(owner),
            "private": True,
            "has_issues": True,
            "default_branch": "main",
        }

    def written(self, kind, by, body, page=None):
        return self.thing(kind, page) | {"user": self.account(by), "body": body, "author_association": "NONE"}

    def label(self, name):
        return self.thing("labels") | {"name": name, "color": "ededed", "default": False, "description": ""}

    def label_event(self, by, name, is_added):
        about = {"event": "labeled" if is_added else "unlabeled", "label": {"name": name, "color": "ededed"}}
        unset = dict.fromkeys(("commit_id", "commit_url", "performed_via_github_app"))
        return self.thing("issues/events") | about | unset | {"actor": self.account(by)}

    def _numbered(self, kind, page, number, by, title, body):
        url = f"{self.api}/{kind}/{number}"
        return {
            **self.written(kind, by, body, f"{page}/{number}"),
            "number": number,
            "url": url,
            "title": title,
            "state": "open",
            "locked": False,
            "labels": [],
            **dict.fromkeys(("assignee", "milestone", "closed_at")),
        }

    def issue(self, number, by, title, body):
        found = self._numbered("issues", "issues", number, by, title, body)
        return found | links(found["url"], "comments events labels repository") | {"comments": 0}

    def side(self, branch, commit, owner="acme"):
        whose = {"user": self.account(owner), "repo": self.repository(owner)}
        return {"ref": branch, "sha": commit, "label": f"{owner}:{branch}", **whose}

    def pull(self, number, by, title, body):
        found = self._numbered("pulls", "pull", number, by, title, body)
        return {
            **found,
            **links(found["url"], "comments commits diff issue patch review_comment review_comments statuses"),
            **hrefs(found["url"], "comments commits statuses html issue review_comments review_comment self"),
            "auto_merge": None,
            "merged_at": None,
            "merge_commit_sha": "f" * 40,  # That is the trial merge.
        }

    def pull_details(self, merged, state):
        counts = ("additions", "deletions", "changed_files", "comments", "review_comments", "commits")
        mergeable = None if state == "unknown" else state != "dirty"
        facts = {"merged": merged, "mergeable": mergeable, "mergeable_state": state}
        return dict.fromkeys(counts, 0) | facts | {"maintainer_can_modify": False, "merged_by": None}

    def comment(self, number, by, body):
        return self.written("issues/comments", by, body) | {"issue_url": f"{self.api}/issues/{number}"}

    def _of_pull(self, kind, number, by, body, commit):
        url = f"{self.api}/pulls/{number}"
        about = {"pull_request_url": url, "commit_id": commit}
        return self.written(kind, by, body) | about | hrefs(url, "self html pull_request")

    def review(self, number, by, body, commit, state):
        sent = {} if state == "PENDING" else {"submitted_at": now()}
        return self._of_pull("reviews", number, by, body, commit) | {"state": state} | sent

    def line_comment(self, number, review, note):
        commit, line = review["commit_id"], note["line"]
        return self._of_pull("pulls/comments", number, review["user"]["login"], note["body"], commit) | {
            "pull_request_review_id": review["id"],
            "original_commit_id": commit,
            "path": note["path"],
            "line": line,
            "original_line": line,
            "side": note.get("side", "RIGHT"),
            "diff_hunk": note["diff_hunk"],
        }

    def status(self, by, state, context="default", description=None, target_url=None):
        given = {"state": state, "context": context, "description": description, "target_url": target_url}
        return self.thing("statuses") | given | {"avatar_url": None, "creator": self.account(by)}

    def app(self, slug):
        about = {"slug": slug, "name": slug, "description": None, "external_url": self.site}
        return self.thing("apps") | about | {"owner": self.account("acme"), "permissions": {}, "events": []}

    def installation(self):
        return {
            **self.thing("installations"),
            **links(self.api, "access_tokens repositories"),
            "app_id": 1,
            "app_slug": "quad",
            # The description wants a user and an enterprise at once.
            "account": self.profile("acme") | {"name": "Acme", "slug": "acme"},
            "repository_selection": "all",
            "target_id": 1,
            "target_type": "Organization",
            "permissions": {},
            "events": [],
            **dict.fromkeys(("single_file_name", "suspended_by", "suspended_at")),
        }

    def progress(self, conclusion):
        state = {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}
        return state | {"started_at": now(), "completed_at": now() if conclusion else None}

    def check_run(self, commit, name, conclusion, app, text=None):
        output = {"title": None, "summary": None, "text": text, "annotations_count": 0, "annotations_url": self.api}
        return {
            **self.thing("check-runs"),
            **self.progress(conclusion),
            "head_sha": commit,
            "name": name,
            "output": output,
            "app": self.app(app),
            "pull_requests": [],
            "details_url": None,
            "external_id": None,
            "check_suite": {"id": next(self.ids)},
        }

    def workflow(self, path):
        about = {"name": path.rpartition("/")[2], "path": path, "state": "active", "badge_url": self.web}
        return self.thing("actions/workflows") | about

    def run(self, file, branch, commit, event):
        found = self.thing("actions/runs")
        return {
            **found,
            **links(found["url"], "jobs logs check_suite cancel rerun artifacts workflow"),
            "path": f".github/workflows/{file}",
            "workflow_id": 1,
            "display_title": file,
            "run_number": 1,
            "head_branch": branch,
            "head_sha": commit,
            "head_commit": None,
            "event": event,
            "pull_requests": [],
            "repository": self.repository(),
            "head_repository": self.repository(),
            "status": "queued",
            "conclusion": None,
        }

    def job(self, run, name, conclusion):
        return {
            **self.thing("actions/jobs"),
            **self.progress(conclusion),
            "run_id": run["id"],
            "run_url": run["url"],
            "check_run_url": self.api,
            "name": name,
            "labels": [],
            "head_sha": run["head_sha"],
            "head_branch": run["head_branch"],
            "workflow_name": run["display_title"],
            **dict.fromkeys(("runner_id", "runner_name", "runner_group_id", "runner_group_name")),
        }
