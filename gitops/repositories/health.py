"""The `quad doctor` check of each repository and its forge. It creates nothing there."""

from collections.abc import Iterator

from gitops.forges import RateLimited, forge_for
from gitops.models import Repository
from gitops.repositories.services import check_connection
from quad.core.errors import QuadError
from quad.core.health import Finding, Health, add_check
from quad.jobs.models import State
from quad.security.masking import mask


def _shortcomings(repository: Repository, name: str) -> Iterator[Finding]:
    for lack in forge_for(repository).shortcomings():
        yield Finding(
            Health.WARNING,
            f"{name}: QUAD cannot {lack.cannot}",
            f"On {repository.get_forge_display()}, that needs {lack.needs}.",
        )


def _workflows(repository: Repository, name: str) -> Iterator[Finding]:
    chosen = {repository.build_workflow, repository.deploy_workflow} - {""}
    if chosen and repository.is_hosted:
        for file in sorted(chosen - {workflow.file for workflow in forge_for(repository).list_workflows()}):
            remedy = f"Restore it on {repository.get_forge_display()}, or choose another under Builds."
            yield Finding(Health.WARNING, f"{name}: the workflow {file} is missing or turned off", remedy)


def _webhooks(repository: Repository, name: str) -> Iterator[Finding]:
    last = repository.deliveries.exclude(job=None).select_related("job").first()
    if last and last.job and last.job.state == State.FAILED:
        text = f"{name}: its last webhook failed. {last.job.error['message']}"
        yield Finding(Health.WARNING, text, "Put that right, then press Try again on the repository's Webhook page.")


def _check(repository: Repository) -> list[Finding]:
    name = f"{repository.organization.slug}/{repository.name}"
    try:
        check_connection(repository)
        warnings = [found for check in (_shortcomings, _workflows, _webhooks) for found in check(repository, name)]
    except RateLimited as limit:
        remedy = "QUAD waits by itself. If this is frequent, give it an account of its own, or on GitHub an App."
        return [Finding(Health.WARNING, f"{name}: {limit.message}", remedy)]
    except QuadError as error:
        remedy = (
            f"Its address and token are under Code, {repository.name}, Settings, or in the file for quad configure."
        )
        return [Finding(Health.PROBLEM, mask(f"{name}: {error.message}"), remedy)]
    way = "by webhook and by polling" if repository.webhook_secret and repository.deliveries.exists() else "by polling"
    return warnings or [Finding(Health.OK, f"{name} answers ({repository.get_forge_display()}), and is followed {way}")]


def check_repositories() -> Iterator[Finding]:
    for repository in Repository.objects.active().select_related("organization"):
        yield from _check(repository)


add_check("Repositories", check_repositories)
