"""Makes one organization match a configuration file: all or nothing, safe to repeat, and never removing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify

from agents.gateway.billing.spending import set_monthly_budget
from agents.gateway.providers import ModelSpec, save_provider
from agents.setup.configuration.schema import MemberTable, ProviderTable, RepositoryTable, line_of, read_configuration
from gitops.models import Repository
from gitops.path_rules import validate_patterns
from gitops.repositories.jobs import start_sync
from gitops.repositories.moving import check_move, renumber
from gitops.repositories.services import guess_forge, set_app, set_url
from quad.accounts import audit
from quad.accounts.links import create_invitation
from quad.core.absolute_urls import absolute_url
from quad.core.errors import InvalidInput, QuadError
from quad.encryption import Secret
from quad.models import Membership, Organization, Project, User
from quality.gates.services import configure_policy, configure_rules
from quality.suites.services import configure_suites


@dataclass(frozen=True)
class Outcome:
    organization: Organization
    new_members: list[str]
    repositories: list[Repository]
    warnings: list[str]


def _secret_from(variable: str) -> str | None:
    if variable and not os.environ.get(variable, "").strip():
        # What was given may be the secret itself, pasted by mistake, and then must not be printed.
        name = variable if variable.isidentifier() and variable.isupper() else "that it names"
        raise InvalidInput(f"The environment variable {name} is not set. Export it, then run this again.")
    return os.environ[variable].strip() if variable else None


def _save_member(organization: Organization, table: MemberTable) -> str | None:
    """Return what the operator should know about a new member."""
    user, _ = User.objects.get_or_create(email=table.email, defaults={"password": make_password(None)})
    _, is_new = Membership.objects.update_or_create(organization=organization, user=user, defaults={"role": table.role})
    if not is_new:
        return None
    if user.is_claimed:  # QUAD sends no mail, so it has never checked who owns an address.
        return f"{user.email} joins with the account that has this address. If in doubt, use `quad reset_password`."
    path = create_invitation(organization=organization, email=table.email, role=table.role, actor=None)
    return f"Invitation for {user.email}: {absolute_url(path)}"


def _save_provider(organization: Organization, table: ProviderTable) -> None:
    fields = table.model_dump(exclude={"api_key_env", "models"})
    models = [ModelSpec(**model.model_dump()) for model in table.models]
    save_provider(organization, api_key=_secret_from(table.api_key_env), models=models, by_operator=True, **fields)


def _move(repository: Repository) -> list[str]:
    stored = Repository.objects.get(pk=repository.pk)
    displaced = check_move(stored, repository)
    if (stored.url, stored.forge) != (repository.url, repository.forge):
        repository.followed_since, repository.polled_at = timezone.now(), None
    return renumber(stored, displaced)


def _save_repository(
    organization: Organization, table: RepositoryTable, folder: Path, warnings: list[str]
) -> Repository:
    repository = organization.repositories.filter(name=table.name).first()
    repository = repository or Repository(organization=organization, name=table.name, forge=guess_forge(table.url))
    repository.project, _ = Project.objects.get_or_create(organization=organization, key=table.project)
    stored_token, repository.token = repository.token, Secret.of(_secret_from(table.token_env) or "")
    addresses = (repository.url, repository.api_url)
    is_path = ":" not in table.url and (folder / Path(table.url).expanduser()).exists()
    set_url(repository, str((folder / Path(table.url).expanduser()).absolute()) if is_path else table.url)
    # A stored token goes only to the address that it was given for.
    if not repository.token and addresses == (repository.url, table.api_url or repository.api_url):
        repository.token = stored_token
    if secret := _secret_from(table.webhook_secret_env):
        repository.webhook_secret = Secret.of(secret)
    for field in ("branch", "forge", "api_url"):
        setattr(repository, field, getattr(table, field) or getattr(repository, field))
    if table.token_env and table.app_id:
        raise InvalidInput("Give token_env or app_id, not both.")
    if repository.token or addresses != (repository.url, repository.api_url):
        repository.app_id, repository.app_private_key = "", Secret()
    set_app(repository, str(table.app_id) or repository.app_id, _secret_from(table.app_private_key_env) or "")
    for field in ("never_send", "local_only"):
        if (patterns := getattr(table, field)) is not None:
            setattr(repository, field, "\n".join(patterns))
            validate_patterns(getattr(repository, field))
    repository.operator_approved = True
    if repository.pk:
        warnings += _move(repository)
    repository.save()
    if table.suites:
        configure_suites(repository, [suite.model_dump(exclude_none=True) for suite in table.suites])
    if table.gates:
        configure_rules(repository, **table.gates.model_dump(exclude_none=True))
    if not repository.is_archived:
        start_sync(repository, organization)
    return repository


def _holders_of_secrets(organization: Organization) -> set[tuple[str, str]]:
    """Each with the key that gives it one."""
    providers = [provider for provider in organization.providers.all() if provider.api_key]
    repositories = [one for one in organization.repositories.all() if one.token or one.app_private_key]
    return {
        *((f"The provider {provider}", "api_key_env") for provider in providers),
        *((f"The repository {repository}", "token_env") for repository in repositories),
    }


@transaction.atomic
def configure(data: bytes, folder: Path) -> Outcome:
    """A relative path in the file starts from `folder`."""
    wanted, text = read_configuration(data)

    @contextmanager
    def at(*place: str | int) -> Iterator[None]:
        try:
            yield
        except (QuadError, ValidationError) as error:
            problem = error.message if isinstance(error, QuadError) else " ".join(error.messages)
            raise InvalidInput(f"line {line_of(text, place)}: {problem}") from error

    slug = slugify(wanted.organization)[:50]
    organization, _ = Organization.objects.get_or_create(slug=slug, defaults={"name": wanted.organization})
    if wanted.monthly_budget_usd is not None:
        set_monthly_budget(organization, wanted.monthly_budget_usd)
    if wanted.gates:
        configure_policy(organization, **wanted.gates.model_dump(exclude_none=True))
    new_members = [news for member in wanted.members if (news := _save_member(organization, member))]
    had_secrets, warnings = _holders_of_secrets(organization), list[str]()
    for number, provider in enumerate(wanted.providers):
        with at("providers", number):
            _save_provider(organization, provider)
    repositories = []
    for number, table in enumerate(wanted.repositories):
        with at("repositories", number):
            repositories.append(_save_repository(organization, table, folder, warnings))
    audit.record(organization, "organization.configured", organization)
    warnings += [
        f"{name} has a new address, so its stored secret was removed. If it needs one, set {key} and run this again."
        for name, key in sorted(had_secrets - _holders_of_secrets(organization))
    ]
    return Outcome(organization, new_members, repositories, warnings)
