"""A change and its evidence, as an outside agent is shown them."""

from collections.abc import Sequence
from typing import Any

from agents.context.parts import masked_diff
from agents.loop.trimming import trim
from agents.mcp.calls import Caller
from agents.mcp.privacy import WITHHELD, Redactor
from gitops.models import Change, ChangeFile, LineComment
from quality.evidence.models import Evidence
from quality.evidence.services import evidence_for
from quality.evidence.verdicts import Failure, FailureKind, Verdict
from quality.gates.services import outcomes_of
from quality.review.pull_requests.creation import describe_pull_request
from quality.review.removals import removals_in
from quality.validation.services import findings_for

MAX_LISTED = 20
MAX_FAILURES_QUOTED = 5
MAX_OUTPUT_LENGTH = 2000
MAX_DIFF_LENGTH = 40_000

_REVIEW = "Give the person the review_url, where they can approve it."
_AGAIN = "call verify_patch with the whole diff, and with `replaces` set to this change_id"
_NEXT_STEPS = {
    Verdict.VERIFIED: _REVIEW,
    Verdict.UNPROVEN: f"{_REVIEW} Or add a test that fails without the change, and {_AGAIN}.",
    Verdict.TESTS_ALTERED: f"If that is intended, a person gives a reason at the review_url. If not, {_AGAIN}.",
    Verdict.FAILED: f"Fix the failures, and {_AGAIN}.",
    Verdict.NOT_RUN: "Give the person the review_url, which shows what the tests need.",
}


def _quoted(failures: Sequence[Failure], redactor: Redactor) -> list[dict[str, str]]:
    """Masked before it is cut, since a cut can part a secret from its name."""
    return [
        {
            "name": failure.name,
            "file": failure.file,
            "message": trim(redactor.masked(failure.message), MAX_OUTPUT_LENGTH),
            "output": trim(redactor.masked(failure.output), MAX_OUTPUT_LENGTH) if number < MAX_FAILURES_QUOTED else "",
        }
        for number, failure in enumerate(failures[:MAX_LISTED])
    ]


def _failures(evidence: Evidence, redactor: Redactor, safe_failures: Sequence[Failure]) -> list[dict[str, str]]:
    if not redactor.hides_output:
        return _quoted(evidence.failures, redactor)
    rest = [one for one in evidence.failures if not (one.file and redactor.hides(one.file))]
    tests = redactor.test_names(one.name for one in rest if one.kind == FailureKind.TEST)
    quoted = {one.name.partition("[")[0] for one in safe_failures}
    names = [name for name in tests if name not in quoted][:MAX_LISTED]
    return [*_quoted(safe_failures, redactor), *({"name": name, "message": WITHHELD} for name in names)]


def _evidence(evidence: Evidence, redactor: Redactor, safe_failures: Sequence[Failure]) -> dict[str, Any]:
    # The reason for any other verdict may hold a line of output.
    is_plain = evidence.verdict in (Verdict.VERIFIED, Verdict.TESTS_ALTERED) or bool(evidence.awaited_setups)
    checks = ("name", "status") if redactor.hides_output else ("name", "status", "command", "summary")
    return {
        "reason": f"{evidence.headline}." if redactor.hides_output and not is_plain else evidence.reason,
        "before": evidence.before,
        "after": evidence.after,
        "proofs": redactor.test_names(evidence.proofs)[:MAX_LISTED],
        "failures": _failures(evidence, redactor, safe_failures),
        "checks": [{name: check[name] for name in checks} for check in evidence.checks],
        "alterations": [row["text"] for row in evidence.alterations if not redactor.hides(row["path"])][:MAX_LISTED],
        "already_failing": redactor.test_names(evidence.already_failing)[:MAX_LISTED],
        "flaky": redactor.test_names(evidence.flaky)[:MAX_LISTED],
        "awaits_setup": bool(evidence.awaited_setups),
    }


def _gates(change: Change, redactor: Redactor) -> list[dict[str, Any]]:
    """A flag may repeat what a local model wrote, in this ticket's analysis or as another change's title."""
    return [
        gate.as_data() | ({"reasons": gate.reasons[:1] if gate.blocks else []} if redactor.hides_output else {})
        for gate in outcomes_of(change)
    ]


def _contents(change: Change, files: Sequence[ChangeFile], redactor: Redactor) -> dict[str, Any]:
    findings = [
        {"path": finding.path, "line": finding.line, "kind": finding.kind, "message": finding.message}
        for finding in findings_for(change)
        if not redactor.names_hidden_file(finding.message)
    ]
    return {
        "title": change.title,
        "files": [{"path": file.path, "action": file.action} for file in files],
        "gates": _gates(change, redactor),
        "findings": findings[:MAX_LISTED],
        "removals": [removal.path for removal in removals_in(change)],
    }


def _review(change: Change, files: Sequence[ChangeFile], redactor: Redactor) -> dict[str, Any]:
    comments = LineComment.objects.filter(file__change=change).values_list("file__path", "line", "body")
    diff = redactor.masked("\n".join(map(masked_diff, files)))
    return {
        "explanation": change.explanation,
        "diff": trim(diff, MAX_DIFF_LENGTH, is_log=False),
        "comments": [{"path": path, "line": line, "body": body} for path, line, body in comments],
        "rejection": change.state_reason if change.state == Change.State.REJECTED else None,
    }


def _standing(caller: Caller, change: Change, evidence: Evidence) -> dict[str, Any]:
    standing: dict[str, Any] = {
        "verdict": evidence.verdict,
        "summary": evidence.summary,
        "review_url": caller.link(change.get_absolute_url()),
        "change_id": change.pk,
        "change_state": change.state,
        "revision": change.revision,
        "base": {"branch": change.base_branch, "commit": change.base_commit, "change_id": change.parent_id},
    }
    if change.state == Change.State.APPROVED:
        pull_request = change.repository.pull_requests.filter(head_branch=change.approval.branch).first()
        return standing | {"pull_request": pull_request and describe_pull_request(pull_request)}
    if newer := change.revisions.first():
        return standing | {"replaced_by": newer.pk}
    return standing | ({"next_step": _NEXT_STEPS[Verdict(evidence.verdict)]} if change.is_open else {})


def describe_change(
    caller: Caller, change: Change, *, with_diff: bool = False, safe_failures: Sequence[Failure] = ()
) -> dict[str, Any]:
    """`safe_failures` are from a run that had no hidden file."""
    redactor, evidence, files = Redactor(change.repository), evidence_for(change), list(change.files.all())
    standing = _standing(caller, change, evidence)
    existing = [file.old_path for file in files if file.old_mode]
    if redactor.hides(*change.suggestion.derived_from, *existing):
        return standing | {"withheld": WITHHELD}
    # A new file that the rules cover, such as a patch's own .env, does not make the rest secret.
    files = [file for file in files if not redactor.hides(file.path)]
    details = _contents(change, files, redactor) | (_review(change, files, redactor) if with_diff else {})
    shown = {"verdict": evidence.verdict, "tree": change.tree} | _evidence(evidence, redactor, safe_failures)
    return standing | dict(redactor.masked({"evidence": shown} | details))
