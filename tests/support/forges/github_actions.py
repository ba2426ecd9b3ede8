"""The GitHub stand-in's statuses, checks and workflows."""

from collections import defaultdict

from tests.support.forges.github_replies import invalid, paged, refusal
from tests.support.forges.github_shapes import now
from tests.support.forges.serving import Reply


class Actions:
    def __init__(self):
        self._statuses, self.check_runs, self.runs, self._jobs, self.logs = defaultdict(dict), {}, {}, {}, {}
        self._inputs, self.names_its_runs = {}, True  # Enterprise Server does not.
        self.routes += [
            ("GET", r"/commits/(\w+)/status", "statuses", self._get_status),
            ("POST", r"/statuses/(\w+)", "statuses", self._create_status),
            ("GET", r"/commits/(\w+)/check-runs", "checks", self._list_check_runs),
            ("GET", r"/check-runs/(\d+)", "checks", lambda _, number: Reply(200, self.check_runs[number])),
            ("GET", "/actions/workflows", "actions", self._list_workflows),
            ("POST", "/actions/workflows/([^/]+)/dispatches", "actions", self._dispatch),
            ("GET", "/actions/workflows/([^/]+)/runs", "actions", self._list_runs),
            ("GET", "/actions/runs", "actions", self._list_runs),
            ("GET", r"/actions/runs/(\d+)", "actions", lambda _, number: Reply(200, self.runs[number])),
            ("GET", r"/actions/runs/(\d+)/jobs", "actions", self._list_jobs),
            ("GET", r"/actions/jobs/(\d+)/logs", "actions", self._redirect_to_log),
        ]

    def set_status(self, commit, name, state, description=None, url=None):
        self._statuses[commit][name] = self.shapes.status("acme", state, name, description, url)

    def statuses(self, commit):
        """The state and description of each, by name."""
        return {name: (status["state"], status["description"]) for name, status in self._statuses[commit].items()}

    def add_check(self, commit, name, conclusion, log="", app="github-actions", workflow=""):
        """Each is in a suite of its own. One that Actions made is also a job, with a log."""
        check = self.shapes.check_run(commit, name, conclusion, app, None if app == "github-actions" else log)
        self.check_runs[check["id"]] = check
        if app == "github-actions":
            run = self.shapes.run(workflow or f"{name}.yml", "main", commit, "push")
            run["check_suite_id"] = check["check_suite"]["id"]
            self._finish(run, self.shapes.job(run, name, conclusion) | {"id": check["id"]}, log)

    def finish_run(self, conclusion="success", log=""):
        """Play the runner for the oldest run that waits, and return its inputs."""
        run = next(run for run in self.runs.values() if run["status"] == "queued")
        self._finish(run, self.shapes.job(run, "build", conclusion), log)
        return self._inputs[run["id"]]

    def _finish(self, run, job, log):
        self.runs[run["id"]] = run | {"status": job["status"], "conclusion": job["conclusion"]}
        self._jobs[run["id"]] = [job]
        self.logs[job["id"]] = "".join(f"{now()[:-1]}.1234567Z {line}\n" for line in log.splitlines()).encode()

    def _get_status(self, request, commit):
        found = list(self._statuses[commit].values())
        states = {status["state"] for status in found}
        state = "failure" if states & {"failure", "error"} else "success" if states == {"success"} else "pending"
        about = {"sha": commit, "repository": self.settings, "commit_url": self.shapes.api, "url": self.shapes.api}
        return paged(request, found, "statuses", state=state, **about)

    def _create_status(self, request, commit):
        if not commit.strip("0"):
            return refusal(422, f"No commit found for SHA: {commit}")
        if len(request.body.get("description", "")) > 140:
            return invalid(message="description is too long (maximum is 140 characters)")
        status = self.shapes.status(request.account, **request.body)
        self._statuses[commit][status["context"]] = status
        return Reply(201, status)

    def _list_check_runs(self, request, commit):
        return paged(
            request, [check for check in self.check_runs.values() if check["head_sha"] == commit], "check_runs"
        )

    def _workflow_paths(self):
        return self.git("ls-tree", "--name-only", "main", ".github/workflows/").splitlines()

    def _list_workflows(self, request):
        return paged(request, [self.shapes.workflow(path) for path in self._workflow_paths()], "workflows")

    def _dispatch(self, request, file):
        fields, branches, path = request.body, self.remote.branches(), f".github/workflows/{file}"
        if path not in self._workflow_paths():
            return refusal(404, "Not Found")
        if fields["ref"] not in branches:
            return refusal(422, f"No ref found for: {fields['ref']}")
        source = self.git("show", f"main:{path}")
        if "workflow_dispatch" not in source:
            return refusal(422, "Workflow does not have 'workflow_dispatch' trigger")
        if unexpected := [name for name in fields.get("inputs", {}) if f"{name}:" not in source]:
            return refusal(422, f"Unexpected inputs provided: {unexpected}")
        run = self.shapes.run(file, fields["ref"], branches[fields["ref"]], "workflow_dispatch")
        self.runs[run["id"]], self._inputs[run["id"]] = run, fields.get("inputs", {})
        if not (self.names_its_runs and fields.get("return_run_details")):
            return Reply(204, b"")
        return Reply(200, {"workflow_run_id": run["id"], "run_url": run["url"], "html_url": run["html_url"]})

    def _list_runs(self, request, file=""):
        fields = {"branch": "head_branch", "event": "event", "head_sha": "head_sha"}
        wanted = {fields[name]: value for name, value in request.query.items() if name in fields}
        found = [run for run in reversed(self.runs.values()) if wanted.items() <= run.items()]
        return paged(request, [run for run in found if run["path"].endswith(file)], "workflow_runs")

    def _list_jobs(self, request, number):
        return paged(request, self._jobs.get(self.runs[number]["id"], []), "jobs")

    def _redirect_to_log(self, _, number):
        if number not in self.logs:
            return refusal(410, "Gone")
        return Reply(302, b"", {"Location": f"{self.site}/storage/{number}?signature=1"})

    def _serve_log(self, request):
        if "authorization" in request.headers:
            return Reply(403, b"Server failed to authenticate the request.")
        return Reply(200, self.logs[int(request.path.rpartition("/")[2])], {"Content-Type": "text/plain"})
