"""Runs a person's command on their draft, in the sandbox that the tests get."""

import codecs
import re
import time
from typing import Any

from django.conf import settings
from django.urls import reverse

from gitops.drafts.services import base_of, tree_of_draft
from gitops.models import EditorDraft
from quad.core.errors import Conflict
from quad.core.links import Link
from quad.jobs.running import RunningJob
from quad.models import Role
from quad.security.masking import StreamMasker
from quality.environments.setups import SetupFailed
from quality.evidence.verification import SetupAgreementRequired, VerificationContext
from quality.runners.suite import Suite
from quality.sandbox import find_bubblewrap, is_sandboxed
from quality.sandbox.processes import hide
from quality.shell.shell import NO_SUITE
from quality.suites.services import suites_of
from quality.suites.suite_runner import SuiteRunner

SEND_EVERY_SECONDS = 0.1

_REPORT_OPTION = re.compile(
    r" \S*\{report\}\S*| --testrunner quad\S+| --(?:reporter json --reporter-option|output-file|out)\b"
)


def environments_of(draft: EditorDraft) -> list[Suite]:
    """A command gets one suite's dependencies, variables and services, and starts in its folder."""
    return suites_of(draft.repository, base_of(draft).tree()) or [NO_SUITE]


def suggested_command(suite: Suite) -> str:
    command = _REPORT_OPTION.sub("", suite.test_command)
    return "" if "{report}" in command else command


class _Relay:
    """Passes output on to the page: masked, in few pieces, and only until half of what a run may keep."""

    def __init__(self, job: RunningJob, secrets: list[str]) -> None:
        self._job, self._secrets = job, secrets
        self._decoder, self._masker = codecs.getincrementaldecoder("utf-8")("replace"), StreamMasker()
        self._remaining = settings.MAX_TEST_OUTPUT_BYTES // 2
        self._waiting, self._sent_at = "", 0.0
        self.sent = ""

    def __call__(self, data: bytes) -> None:
        self._waiting += self._decoder.decode(data[: self._remaining])
        if 0 < self._remaining <= len(data):
            self._waiting += "\n[… the rest follows when the command ends …]\n"
        self._remaining = max(self._remaining - len(data), 0)
        if self._waiting and time.monotonic() - self._sent_at > SEND_EVERY_SECONDS:
            text, self._waiting = hide(self._masker.feed(self._waiting), self._secrets), ""
            if text:
                self._job.stream(text)
                self.sent += text
            self._sent_at = time.monotonic()


def _suite_runner(job: RunningJob, ctx: VerificationContext, suite: Suite) -> SuiteRunner:
    try:
        return ctx.suite_runner(suite, ctx.tree)
    except SetupAgreementRequired as awaited:
        job.report(f"Using the committed dependencies, without the draft's changes to {', '.join(awaited.paths)}")
        return ctx.suite_runner(suite, ctx.committed)


def run_command(job: RunningJob, draft: EditorDraft, command: str, suite: Suite) -> dict[str, Any]:
    if is_sandboxed():
        find_bubblewrap()
    ctx = VerificationContext(job, base_of(draft), tree_of_draft(draft))
    suite_runner = _suite_runner(job, ctx, suite)
    job.restart_stream()
    try:
        suite_runner.prepare()
        with suite_runner.work_tree(ctx.tree) as work:
            for step, built in work.build():
                job.report(f"{'Built with' if built.exit_code == 0 else 'The build failed at'} {step.title}")
            job.report("Running")
            relay = _Relay(job, work.secrets)
            outcome = work.run(f"export PYTHONUNBUFFERED=1; {command}", listener=relay)
    except SetupFailed as failure:
        job.stream(failure.outcome.output)
        cause = failure.outcome.cut_off or f"its exit code was {failure.outcome.exit_code}"
        url = reverse("quality:suites", args=[job.organization.slug, draft.repository.name])
        link = Link(text="Open the Tests page", url=url, need=Role.VIEWER)
        raise Conflict(f"The set-up step failed: {cause}. Check the repository's Tests page.", link=link) from None
    if not outcome.output.startswith(relay.sent):
        job.restart_stream()
    job.stream(outcome.output.removeprefix(relay.sent))
    return {"exit_code": outcome.exit_code, "seconds": round(outcome.seconds, 1), "cut_off": outcome.cut_off}
