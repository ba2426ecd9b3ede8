"""What the rest of QUAD asks about a change's tests."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType

from django.db import transaction

from gitops.changes.services import Base
from gitops.git.trees import Tree
from gitops.models import Change, Repository
from quad.accounts import audit
from quad.core.errors import Conflict
from quad.core.request_cache import cached_per_request
from quad.jobs.models import Job
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Membership, Role
from quality.environments.setups import Setup, SetupFailed
from quality.evidence.models import Evidence
from quality.evidence.tasks import validate
from quality.evidence.test_tampering import RedAttempt, altered_between
from quality.evidence.verdicts import Verdict
from quality.evidence.verification import VerificationContext, judge
from quality.sandbox import SandboxUnavailable
from quality.suites.formatting import formatted, formatters_for
from quality.suites.models import AcceptedFailure
from quality.suites.suite_runner import SuiteRunner


def prove(
    job: RunningJob,
    base: Base,
    tree: Tree,
    *,
    quick: bool = False,
    renamed: Mapping[str, str] = MappingProxyType({}),
    attempts: Sequence[RedAttempt] = (),
    built_on: Collection[str] = (),
) -> Evidence:
    """Run what is needed and store the verdict. What is wrong with a repository is a verdict too, never an error.

    With `quick`, a large suite runs only its related tests, and the evidence is not final.
    `renamed` maps the old identifiers of QUAD's own rename to the new ones. `VerificationContext` explains the rest.
    """
    return judge(
        VerificationContext(job, base, tree, attempts=attempts, built_on=built_on), quick=quick, renamed=renamed
    )


def _not_run_yet(repository: Repository, base_tree: str, tree: str) -> Evidence:
    outcome = {"verdict": Verdict.NOT_RUN, "reason": "The tests have not been run on this revision yet."}
    return Evidence(repository=repository, base_tree=base_tree, tree=tree, is_final=True, **outcome)


@cached_per_request
def evidence_for_trees(repository: Repository, base_tree: str, tree: str) -> Evidence:
    stored = Evidence.objects.filter(repository=repository, base_tree=base_tree, tree=tree, is_final=True)
    return stored.first() or _not_run_yet(repository, base_tree, tree)


def evidence_for_each(repository: Repository, changes: Sequence[Change]) -> list[Evidence]:
    pairs = [(change.base_tree, change.tree) for change in changes]
    bases, trees = [base for base, _ in pairs], [tree for _, tree in pairs]
    stored = Evidence.objects.filter(repository=repository, base_tree__in=bases, tree__in=trees, is_final=True)
    found = {(evidence.base_tree, evidence.tree): evidence for evidence in stored}
    return [found.get(pair) or _not_run_yet(repository, *pair) for pair in pairs]


def evidence_for(change: Change) -> Evidence:
    return evidence_for_trees(change.repository, change.base_tree, change.tree)


def require_approvable(evidence: Evidence, actor: Membership, override_reason: str) -> None:
    actor.require(Role.DEVELOPER)
    has_reason = bool((override_reason or "").strip())
    if evidence.verdict == Verdict.TESTS_ALTERED and not has_reason:
        raise Conflict(
            "This change alters existing tests or how they run. If that is intended, approve it with a reason.",
            code="tests_altered",
        )
    if evidence.verdict == Verdict.FAILED:
        if not has_reason:
            raise Conflict(
                "This change fails its tests. Fix it, or have a maintainer approve it with a reason.",
                code="tests_failed",
            )
        actor.require(Role.MAINTAINER)


def start_validation(change: Change, actor: Membership, *, again: bool = False) -> Job:
    """With `again`, no stored run is reused."""
    change.repository.require_active()
    return start_job(
        validate,
        by=actor,
        title="Run tests",
        subject=change.job_subject,
        unique_key=f"validate {change.job_subject}",
        change_id=str(change.pk),
        again=again,
    )


@transaction.atomic
def agree_to_setup(*, change: Change, actor: Membership) -> Job:
    """The agreement holds for these very dependency files, in any revision."""
    actor.require(Role.DEVELOPER)
    awaited = evidence_for(change).awaited_setups
    if not awaited:
        raise Conflict("This change has no new dependencies that wait for an agreement. Reload the page.")
    for setup in awaited:
        change.repository.setup_agreements.get_or_create(
            fingerprint=setup["fingerprint"], defaults={"agreed_by": actor.user}
        )
        audit.record(actor, "agreed to install changed dependencies", change, ", ".join(setup["paths"]))
    return start_validation(change, actor)


@transaction.atomic
def accept_failures(*, change: Change, actor: Membership) -> Job:
    """From now on, the repository's changes are judged without the tests that hold up this one."""
    actor.require(Role.MAINTAINER)
    blockers, repository = evidence_for(change).blockers, change.repository
    if not blockers:
        raise Conflict("No failure on the base holds up this change. Reload the page.", code="nothing_to_accept")
    known = set(repository.accepted_failures.values_list("suite_key", "name"))
    AcceptedFailure.objects.bulk_create(
        AcceptedFailure(repository=repository, accepted_by=actor.user, **row)
        for row in blockers
        if (row["suite_key"], row["name"]) not in known
    )
    audit.record(
        actor, "accepted test failures on the base", repository, ", ".join(row["name"] for row in blockers[:50])
    )
    return start_validation(change, actor)


def alterations_between(old: Tree, new: Tree) -> list[str]:
    return list(dict.fromkeys(found.text for found in altered_between(old, new)))


def format_changed_files(job: RunningJob, base: Base, tree: Tree) -> Tree:
    """A file that was not formatted before is left alone, or the diff would drown in unrelated lines."""
    ctx = VerificationContext(job, base, tree)
    sources = {
        row.path: row.old_path for row in ctx.base_tree.differences(ctx.tree, find_renames=True) if row.path in ctx.tree
    }
    for formatter, paths in formatters_for(ctx.committed, list(sources)).items():
        setup = Setup(base.repository, formatter.suite, base.commit, ctx.committed, is_past=base.is_past)
        suite_runner = SuiteRunner(job, setup)
        old = {path: ctx.base_tree[sources[path]] for path in paths if sources[path] in ctx.base_tree}
        try:
            suite_runner.prepare()
            tidied = formatted(suite_runner, ctx.base_tree.with_files(old), list(old))
            tidy = [path for path in paths if path not in old or tidied.get(path) == old[path]]
            results = formatted(
                suite_runner, ctx.base_tree.with_entries({path: tree.entries[path] for path in tidy}), tidy
            )
        except (SetupFailed, SandboxUnavailable):
            job.report(f"Left the files as they are, because {formatter.title} could not be run")
            continue
        if changed := {path: content for path, content in results.items() if content != tree[path]}:
            job.report(f"Formatted {', '.join(changed)} with {formatter.title}")
            tree = tree.with_files(changed)
    return tree
