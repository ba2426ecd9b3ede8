"""Runs mini-swe-agent with its own prompts and defaults, in the work tree that QUAD's agent would get."""

import os
import platform

import yaml
from django.conf import settings

os.environ |= {"MSWEA_GLOBAL_CONFIG_DIR": str(settings.SCRATCH / "mini"), "MSWEA_SILENT_STARTUP": "1"}

from minisweagent import package_dir
from minisweagent.agents.default import DefaultAgent
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models.litellm_model import LitellmModel

from quality.shell.shell import Shell

MAX_STEPS = 60
SECONDS = 120  # As QUAD's commands get.


class SandboxEnvironment(LocalEnvironment):
    def __init__(self, job, base):
        super().__init__()
        self.tree = base.tree()
        self.shell = Shell(job, base, self.tree, base.repository.path_rules.never_send, hides_local_only=False)

    def execute(self, action, *_, **__):
        shell, script = self.shell, action.get("command", "")
        done = shell.run(script, self.tree, shell.suite_for(""), seconds=SECONDS, notes={}, listener=None)
        self.tree, outcome = done.tree, done.outcome
        output = {"output": outcome.output, "returncode": outcome.exit_code, "exception_info": outcome.cut_off}
        self._check_finished(output)
        return output

    def get_template_vars(self, **more):
        return platform.uname()._asdict() | more


def solve(job, base, text, url):
    """Returns the tree that it leaves."""
    config = yaml.safe_load((package_dir / "config/mini.yaml").read_text())
    config["model"]["model_kwargs"] |= {"api_base": url, "api_key": "none", "timeout": 3600}
    model = LitellmModel(model_name="openai/coder", cost_tracking="ignore_errors", **config["model"])
    environment = SandboxEnvironment(job, base)
    DefaultAgent(model, environment, **config["agent"] | {"step_limit": MAX_STEPS}).run(text)
    return environment.tree
