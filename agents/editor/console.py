"""Runs a person's command on their draft, in the sandbox that the tests get."""

import codecs
import re
import time
from typing import Any

from django.conf import settings

from agents.editor.drafts import base_of, tree_of_draft
from agents.editor.models import EditorDraft
from quad.errors import Conflict
from quad.jobs.running import RunningJob
from quad.masking import StreamMasker
from quality.evidence.proving import AwaitsAgreement, Docket
from quality.sandbox import find_bubblewrap, is_sandboxed, room_above
from quality.sandbox.watching import hide
from quality.suites.running import Bench
from quality.suites.services import suites_of
from quality.suites.setups import SetupFailed, lay_out
from quality.suites.suite import Suite

SEND_EVERY_SECONDS = 0.1
NO_SUITE = Suite("", None, "", "")

_REPORT_OPTION = re.compile(r" \S*\{report\}\S*")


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
        self._room = settings.MAX_TEST_OUTPUT_BYTES // 2
        self._waiting, self._sent_at = "", 0.0
        self.sent = ""

    def __call__(self, data: bytes) -> None:
        self._waiting += self._decoder.decode(data[: self._room])
        if 0 < self._room <= len(data):
            self._waiting += "\n[… the rest follows when the command ends …]\n"
        self._room = max(self._room - len(data), 0)
        if self._waiting and time.monotonic() - self._sent_at > SEND_EVERY_SECONDS:
            text, self._waiting = hide(self._masker.feed(self._waiting), self._secrets), ""
            if text:
                self._job.stream(text)
                self.sent += text
            self._sent_at = time.monotonic()


def _bench(job: RunningJob, docket: Docket, suite: Suite) -> Bench:
    try:
        return docket.bench(suite, docket.tree)
    except AwaitsAgreement as awaited:
        job.report(f"Using the committed dependencies, without the draft's changes to {', '.join(awaited.paths)}")
        return docket.bench(suite, docket.committed)


def run_command(job: RunningJob, draft: EditorDraft, command: str, suite: Suite) -> dict[str, Any]:
    if is_sandboxed():
        find_bubblewrap()
    docket = Docket(job, base_of(draft), tree_of_draft(draft))
    bench = _bench(job, docket, suite)
    relay = _Relay(job, bench.secrets)
    job.restart_stream()
    try:
        bench.prepare()
        with room_above(bench.setup.folder, job.checkpoint) as room:
            lay_out(docket.tree, room)
            job.report("Running")
            outcome = bench.execute(room, f"export PYTHONUNBUFFERED=1; {command}", listener=relay)
    except SetupFailed as failure:
        job.stream(failure.outcome.output)
        cause = failure.outcome.cut_off or f"its exit code was {failure.outcome.exit_code}"
        raise Conflict(f"The set-up step failed: {cause}. Check the repository's Tests page.") from None
    if not outcome.output.startswith(relay.sent):
        job.restart_stream()
    job.stream(outcome.output.removeprefix(relay.sent))
    return {"exit_code": outcome.exit_code, "seconds": round(outcome.seconds, 1), "cut_off": outcome.cut_off}
