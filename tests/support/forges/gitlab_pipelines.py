"""The GitLab stand-in's pipelines. Jobs and posted statuses are both a pipeline's statuses."""

from tests.support.forges.gitlab_shapes import PROJECT_ID, invalid, matching, new, now, paged, refusal
from tests.support.forges.serving import Reply

# The words of the other forges' fixtures.
STATES = {"failure": "failed", "pending": "running"}
WORDS = {state: word for word, state in STATES.items()}


class Pipelines:
    def __init__(self):
        self.pipelines, self._statuses, self._kinds, self._inputs, self._children, self.logs = {}, [], {}, {}, {}, {}
        self.knows_skipped = True  # An older GitLab does not.
        self.routes += [
            ("GET", r"/repository/commits/(\w+)", self._get_commit),
            ("GET", r"/repository/commits/(\w+)/statuses", self._list_statuses),
            ("POST", r"/statuses/(\w+)", self._create_status),
            ("GET", "/pipelines", self._list_pipelines),
            ("POST", "/pipeline", self._create_pipeline),
            ("GET", r"/pipelines/(\d+)", lambda _, number: Reply(200, self._pipeline(number))),
            ("GET", r"/pipelines/(\d+)/(jobs|bridges)", self._list_jobs),
            ("GET", r"/jobs/(\d+)/trace", lambda _, job: Reply(200, self.logs[job], {"Content-Type": "text/plain"})),
        ]

    def add_pipeline(self, commit, ref="main", source="push"):
        """Return its id. Later checks and statuses of the commit join it."""
        pipeline = new(project_id=PROJECT_ID, sha=commit, ref=ref, source=source)
        self.pipelines[pipeline["id"]] = pipeline | {"web_url": f"{self.web}/-/pipelines/{pipeline['id']}"}
        return pipeline["id"]

    def add_check(self, commit, name, conclusion, log="", pipeline=None, allow_failure=False, child=None):
        """A job. With `child`, it is the job that triggered that pipeline."""
        job = self._add(
            pipeline or self._pipeline_for(commit, "push"), "bridges" if child else "jobs", name, conclusion
        )
        job["allow_failure"], self._children[job["id"]] = allow_failure, child
        lines = ["section_start:1767225600:step_script\r\x1b[0K\x1b[36;1mExecuting\x1b[0;m", *log.splitlines()]
        self.logs[job["id"]] = "".join(f"{now()[:-1]}123Z 01O {line}\n" for line in lines).encode()

    def set_status(self, commit, name, state, description=None, url=None):
        self._add(self._pipeline_for(commit, "external"), "external", name, state, description, url)

    def statuses(self, commit):
        """The state and description of each, by name."""
        found = (status for status in self._statuses if status["sha"] == commit)
        return {one["name"]: (WORDS.get(one["status"], one["status"]), one["description"]) for one in found}

    def finish_run(self, conclusion="success", log=""):
        """Play the runner for the oldest pipeline that waits, and return its inputs and variables."""
        number = next(number for number in self._inputs if not self._of(number))
        self.add_check(self.pipelines[number]["sha"], "build", conclusion, log, pipeline=number)
        return self._inputs[number]

    def _add(self, pipeline, kind, name, state, description=None, url=None):
        place = {key: self.pipelines[pipeline][key] for key in ("sha", "ref")} | {"pipeline_id": pipeline}
        told = {"status": STATES.get(state, state), "description": description, "target_url": url}
        self._statuses.append(status := new(name=name, allow_failure=False, **place, **told))
        self._kinds[status["id"]] = kind
        return status

    def _of(self, pipeline):
        """Without those that were tried again."""
        return list({one["name"]: one for one in self._statuses if one["pipeline_id"] == pipeline}.values())

    def _pipeline(self, number):
        states = {status["status"] for status in self._of(number) if not status["allow_failure"]} or {"pending"}
        order = ("running", "pending", "manual", "failed", "canceled", "success", "skipped")
        return self.pipelines[number] | {"status": next(state for state in order if state in states)}

    def _listed(self):
        """Newest first. A child pipeline is reached only through its parent."""
        return [self._pipeline(number) for number in reversed(self.pipelines) if number not in self._children.values()]

    def _pipeline_for(self, commit, source):
        return next((one["id"] for one in self._listed() if one["sha"] == commit), None) or self.add_pipeline(
            commit, source=source
        )

    def _head_pipeline(self, found):
        merged_result = f"refs/merge-requests/{found['iid']}/merge"
        return next((one for one in self._listed() if one["sha"] == found["sha"] or one["ref"] == merged_result), None)

    def _get_commit(self, _, commit):
        return Reply(200, {"id": commit, "parent_ids": self.git("log", "-1", "--format=%P", commit).split()})

    def _list_statuses(self, request, commit):
        found = [status for one in self._listed() if one["sha"] == commit for status in self._of(one["id"])]
        return paged(request, matching(request, found, "name"))

    def _create_status(self, request, commit):
        fields = request.body
        if fields["state"] not in (
            "pending",
            "running",
            "success",
            "failed",
            "canceled",
            *["skipped"] * self.knows_skipped,
        ):
            return invalid("state does not have a valid value")
        if not (fields.get("pipeline_id") or fields.get("ref") or self.git("branch", "--contains", commit)):
            return refusal(404, "404 References for commit Not Found")
        pipeline = fields.get("pipeline_id") or self._pipeline_for(commit, "external")
        if fields["state"] == "running" and (fields["name"], "running") in [
            (one["name"], one["status"]) for one in self._of(pipeline)
        ]:
            return refusal(400, "Cannot transition status via :run from :running")
        told = (fields["name"], fields["state"], fields.get("description"), fields.get("target_url"))
        return Reply(201, self._add(pipeline, "external", *told))

    def _list_pipelines(self, request):
        return paged(request, matching(request, self._listed(), "sha", "ref", "source"))

    def _create_pipeline(self, request):
        fields, branches = request.body, self.remote.branches()
        branch, inputs = fields["ref"], fields.get("inputs", {})
        if branch not in branches:
            return refusal(400, {"base": ["Reference not found"]})
        if not self._may_change(request, branch):
            return refusal(400, {"base": [f"You do not have sufficient permission to run a pipeline on '{branch}'."]})
        if not self.git("ls-tree", branch, ".gitlab-ci.yml"):
            return refusal(400, {"base": ["Missing CI config file"]})
        if inputs and "inputs:" not in self.git("show", f"{branch}:.gitlab-ci.yml"):
            return refusal(400, {"base": ["Given inputs not defined in the `spec` section"]})
        number = self.add_pipeline(branches[branch], branch, "api")
        self._inputs[number] = inputs | {one["key"]: one["value"] for one in fields.get("variables", [])}
        return Reply(201, self._pipeline(number))

    def _list_jobs(self, request, number, kind):
        jobs = []
        for status in reversed(self._of(self.pipelines[number]["id"])):
            if self._kinds[status["id"]] == kind:
                job = {name: status[name] for name in ("id", "name", "status", "allow_failure", "ref", "created_at")}
                child = {"downstream_pipeline": self._pipeline(self._children[job["id"]])} if kind == "bridges" else {}
                jobs.append(job | child | {"web_url": f"{self.web}/-/jobs/{job['id']}"})
        return paged(request, jobs)
