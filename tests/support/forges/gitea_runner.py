"""Plays a runner for Gitea Actions. It runs nothing: it takes a job and reports the result that a test asks for."""

from datetime import UTC, datetime


class Runner:
    def __init__(self, repository):
        self.server, self.headers = repository.server, {}
        token = repository.api("POST", "/actions/runners/registration-token")["token"]
        runner = self._call("Register", name="runner", token=token, labels=["ubuntu-latest"])["runner"]
        self.headers = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

    def _call(self, method, **body):
        url = f"{self.server.url}/api/actions/runner.v1.RunnerService/{method}"
        response = self.server.client.post(url, json=body, headers=self.headers)
        assert response.is_success, response.text
        return response.json()

    def take(self):
        return self._call("FetchTask").get("task")

    def finish(self, task, conclusion, log):
        time = datetime.now(UTC).isoformat()
        rows = [{"time": time, "content": line} for line in log.splitlines() or [""]]
        self._call("UpdateLog", taskId=task["id"], rows=rows, noMore=True)
        self._call("UpdateTask", state={"id": task["id"], "result": f"RESULT_{conclusion.upper()}", "stoppedAt": time})
