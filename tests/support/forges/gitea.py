"""A real Gitea from conda-forge."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import httpx

from quad.core.home import is_root
from quad.runtime.conda import ensure_installed
from quad.runtime.postgres import unprivileged_user
from tests.support.forges.gitea_runner import Runner
from tests.support.remotes import Remote
from tests.support.tools import GITEA, tools_folder

OWNER, PASSWORD = "acme", "a password for tests"
SCOPES = ("write:repository", "write:issue", "read:user")
CONFIGURATION = """
WORK_PATH = {folder}
[repository]
ROOT = {folder}/repositories
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 10000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2
[oauth2]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = 2
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 120
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Gitea did not get there in time."
        time.sleep(0.1)
    return result


def hand_over(folder):
    """Gitea refuses to run as root."""
    if is_root():
        user = unprivileged_user()
        for path in (folder, *folder.rglob("*")):
            os.chown(path, user.pw_uid, user.pw_gid)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running_gitea():
    prefix = ensure_installed(GITEA, tools_folder())
    folder = Path(tempfile.mkdtemp(prefix="quad-gitea-"))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    (folder / "app.ini").write_text(CONFIGURATION.format(folder=folder, port=port))
    (folder / "repositories" / OWNER).mkdir(parents=True)
    options = {"cwd": folder, "env": {"HOME": str(folder), "PATH": f"{prefix}/bin:{os.defpath}"}}
    if is_root():
        user = unprivileged_user()
        options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    hand_over(folder)
    gitea = [prefix / "bin/gitea", "--config", folder / "app.ini"]
    with subprocess.Popen([*gitea, "web"], **options) as server:
        try:
            wait_for(lambda: server.poll() is not None or is_listening(port), seconds=120)
            assert server.poll() is None, "Gitea stopped; its output says why."
            account = ["--username", OWNER, "--password", PASSWORD, "--email", f"{OWNER}@example.com", "--admin"]
            subprocess.run([*gitea, "admin", "user", "create", *account], check=True, **options)
            with httpx.Client(base_url=f"http://127.0.0.1:{port}/api/v1", timeout=60, trust_env=False) as client:
                yield GiteaServer(f"http://127.0.0.1:{port}", folder, client)
        finally:
            server.kill()
            server.wait()
            shutil.rmtree(folder, ignore_errors=True)


class GiteaServer:
    def __init__(self, url, folder, client):
        self.url, self.folder, self.client, self.numbers = url, folder, client, itertools.count(1)
        self.token, self.writers_token = self.new_token("all"), self.new_token(*SCOPES)
        client.headers["Authorization"] = f"token {self.token}"

    def api(self, verb, path, by=OWNER, **body):
        response = self.client.request(verb, path, json=body or None, headers={"Sudo": by})
        assert response.is_success, response.text
        return response.json() if response.content else None

    def new_token(self, *scopes, user=OWNER):
        body = {"name": f"token-{next(self.numbers)}", "scopes": scopes}
        return self.client.post(f"/users/{user}/tokens", json=body, auth=(user, PASSWORD)).json()["sha1"]

    def new_user(self):
        name = f"person-{next(self.numbers)}"
        account = {"username": name, "email": f"{name}@example.com", "password": PASSWORD}
        self.api("POST", "/admin/users", **account, must_change_password=False)
        return name

    def host(self, folder, files):
        return GiteaRepository(self, folder, files)


class GiteaRepository:
    forge = "gitea"

    def __init__(self, server, folder, files):
        self.server, name = server, f"shop-{next(server.numbers)}"
        self.path, self.url = f"/repos/{OWNER}/{name}", f"{server.url}/{OWNER}/{name}.git"
        self.token = server.writers_token
        self._copy = Remote(folder, files)
        self._push_url = self.url.replace("://", f"://{OWNER}:{server.token}@")
        # Adopting a folder is quicker than a push, whose hooks start Gitea's program several times.
        hand_over(shutil.copytree(self._copy.bare, server.folder / "repositories" / OWNER / f"{name}.git"))
        server.api("POST", f"/admin/unadopted/{OWNER}/{name}")

    def api(self, verb, path="", **body):
        return self.server.api(verb, self.path + path, **body)

    def _fetch(self):
        self._copy.git("fetch", "--quiet", "--prune", self._push_url, "+refs/heads/*:refs/heads/*")

    def git(self, *arguments):
        self._fetch()
        return self._copy.git(*arguments)

    def commit(self, files, branch="main"):
        self._fetch()
        commit = self._copy.commit(files, branch=branch)
        self._copy.git("push", "--quiet", self._push_url, branch)
        return commit

    def pull_request(self, number):
        return self.api("GET", f"/pulls/{number}")

    def merge(self, number, method="merge"):
        def is_taken():
            """Gitea hears of a push in the background, so `mergeable` may be true just before it looks again."""
            self.pull_request(number)
            fields = {"Do": method, "delete_branch_after_merge": True}
            response = self.server.client.post(f"{self.path}/pulls/{number}/merge", json=fields)
            assert response.is_success or "try again later" in response.text, response.text
            return response.is_success

        wait_for(is_taken)

    def close(self, number):
        self.api("PATCH", f"/issues/{number}", state="closed")

    def reopen(self, number):
        self.api("PATCH", f"/issues/{number}", state="open")

    def _every(self, path):
        pages = (self.api("GET", f"{path}?page={page}") for page in itertools.count(1))
        return [item for page in itertools.takewhile(bool, pages) for item in page]

    def new_account(self, can_write=True):
        name = self.server.new_user()
        self.api("PUT", f"/collaborators/{name}", permission="write" if can_write else "read")
        return name

    def open_pull_request(self, branch, title="Someone's work", body="", by=OWNER, base="main", draft=False):
        return self.api("POST", "/pulls", by=by, head=branch, base=base, title="WIP: " * draft + title, body=body)[
            "number"
        ]

    def open_from_fork(self, files, by, branch="patch"):
        fork = self.api("POST", "/forks", by=by, organization=None)["full_name"]
        commit = self._copy.commit(files, branch="in-a-fork")
        self._copy.git("push", "--quiet", self._push_url.replace(self.path[7:], fork), f"+{commit}:refs/heads/{branch}")
        return self.open_pull_request(f"{by}:{branch}", by=by)

    def open_issue(self, title, body="", labels=(), by=OWNER):
        number = self.api("POST", "/issues", by=by, title=title, body=body)["number"]
        self.edit_issue(number, labels=labels or None, by=by)
        return number

    def edit_issue(self, number, labels=None, by=OWNER, **fields):
        if labels is not None:
            for name in set(labels) - {label["name"] for label in self._every("/labels")}:
                self.api("POST", "/labels", name=name, color="ededed")
            self.api("PUT", f"/issues/{number}/labels", by=by, labels=list(labels))
        if fields:
            self.api("PATCH", f"/issues/{number}", **fields)

    def attach_image(self, number, content, name="screen.png", comment_id=None):
        """As if pasted into the issue's text, or into this comment's. Return its link there."""
        path = f"/issues/comments/{comment_id}" if comment_id else f"/issues/{number}"
        asset = self.server.client.post(f"{self.path}{path}/assets", files={"attachment": (name, content)})
        link = f"/attachments/{asset.json()['uuid']}"
        self.api("PATCH", path, body=f"{self.api('GET', path)['body']}\n\n![{name}]({link})")
        return link

    def comment_on_issue(self, number, body, by=OWNER):
        return self.comment(number, body, by)

    def issue_comments(self, number):
        return self.comments(number)

    def comment(self, number, body, by=OWNER):
        """Return its id."""
        return self.api("POST", f"/issues/{number}/comments", by=by, body=body)["id"]

    def delete_comment(self, number, comment_id):
        self.api("DELETE", f"/issues/{number}/comments/{comment_id}")

    def review(self, number, body="", notes=(), by=OWNER, stance="commented"):
        """Each note is a path, a line on the new side, and a text."""
        events = {"commented": "COMMENT", "approved": "APPROVED", "changes_requested": "REQUEST_CHANGES"}
        comments = [{"path": path, "new_position": line, "body": text} for path, line, text in notes]
        event = events.get(stance, "PENDING")
        self.api("POST", f"/pulls/{number}/reviews", by=by, body=body, event=event, comments=comments)

    def dismiss_last_review(self, number):
        last = max(review["id"] for review in self._every(f"/pulls/{number}/reviews"))
        self.api("POST", f"/pulls/{number}/reviews/{last}/dismissals", message="Not needed.")

    def resolve(self, number, text):
        """The conversation that starts with this text. Only Gitea's pages can do that."""
        comment = next(found["id"] for found in self._line_comments(number) if found["body"] == text)
        with httpx.Client(base_url=self.server.url, trust_env=False, timeout=60) as browser:
            browser.get("/user/login")
            browser.post(
                "/user/login", data={"user_name": OWNER, "password": PASSWORD, "_csrf": browser.cookies.get("_csrf")}
            )
            browser.get("/user/settings")
            form = {"origin": "diff", "action": "Resolve", "comment_id": comment, "_csrf": browser.cookies.get("_csrf")}
            response = browser.post(f"{self.path.removeprefix('/repos')}/issues/resolve_conversation", data=form)
        assert response.is_success, response.text

    def comments(self, number):
        return [comment["body"] for comment in self.api("GET", f"/issues/{number}/comments")]

    def reviews(self, number):
        return [review["body"] for review in self._every(f"/pulls/{number}/reviews") if review["body"]]

    def _line_comments(self, number):
        path = f"/pulls/{number}/reviews"
        found = [item for review in self._every(path) for item in self.api("GET", f"{path}/{review['id']}/comments")]
        return sorted(found, key=lambda comment: comment["id"])

    def line_comments(self, number):
        found = self._line_comments(number)
        return [(item["path"], item["position"] or item["original_position"], item["body"]) for item in found]

    def set_status(self, commit, name, state, description=None, url=None):
        self.api("POST", f"/statuses/{commit}", context=name, state=state, description=description, target_url=url)

    def statuses(self, commit):
        """The state and description of each, by name."""
        found = sorted(self._every(f"/statuses/{commit}"), key=lambda status: status["id"])
        return {status["context"]: (status["status"], status["description"]) for status in found}

    @cached_property
    def _runner(self):
        return Runner(self)

    def finish_run(self, conclusion="success", log=""):
        """Play the runner for the oldest run that waits, and return its inputs."""
        task = wait_for(self._runner.take)
        self._runner.finish(task, conclusion, log)
        return task["context"]["event"].get("inputs", {})

    def add_webhook(self, url, secret, content_type="json"):
        events = ["push", "delete", "issues", "issue_comment", "pull_request", "status", "workflow_run"]
        config = {"url": url, "secret": secret, "content_type": content_type}
        self.api("POST", "/hooks", type="gitea", active=True, events=events, config=config)

    def allow_only_squashing(self):
        others = ("allow_merge_commits", "allow_rebase", "allow_rebase_explicit", "allow_fast_forward_only_merge")
        self.api("PATCH", has_pull_requests=True, allow_squash_merge=True, **dict.fromkeys(others, False))

    def require_a_review(self):
        self.api("POST", "/branch_protections", rule_name="main", required_approvals=1)

    def require_status(self, name):
        rule = {"enable_push": True, "enable_status_check": True, "status_check_contexts": [name]}
        self.api("POST", "/branch_protections", rule_name="main", block_admin_merge_override=True, **rule)

    def move_to_an_organization(self):
        name = self.server.api("POST", "/orgs", username=f"team-{next(self.server.numbers)}")["username"]
        self.api("POST", "/transfer", new_owner=name)
        self.path, self.url, self._push_url = (
            address.replace(f"/{OWNER}/shop", f"/{name}/shop") for address in (self.path, self.url, self._push_url)
        )

    def new_team_member(self, code, issues="read"):
        """In a new team of the organization's, with that access to the repository."""
        name, organization = self.server.new_user(), self.path.split("/")[2]
        units = {"repo.code": code, "repo.issues": issues, "repo.pulls": code}
        team = self.server.api("POST", f"/orgs/{organization}/teams", name=f"with-{name}", units_map=units)
        self.server.api("PUT", f"/teams/{team['id']}/members/{name}")
        self.api("PUT", f"/teams/{team['name']}")
        return name

    def archive(self):
        self.api("PATCH", archived=True)
