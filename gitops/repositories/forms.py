from contextlib import suppress
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from gitops.forges import ForgeError, forge_for
from gitops.mirrors.remote import is_web_url
from gitops.models import PullRequest, Repository
from gitops.models.repositories import PLAIN_GIT
from gitops.repositories.jobs import start_sync
from gitops.repositories.moving import check_move, renumber
from gitops.repositories.services import check_connection, guess_forge, set_app, set_url
from quad.accounts import audit
from quad.accounts.models import validate_project_key
from quad.core.errors import Conflict, InvalidInput
from quad.encryption import Secret
from quad.models import Membership, Project
from quad.web.forms import secret_input
from quad.web.shared_forms import SharedForm


class UnechoedTextarea(forms.Textarea):
    """Like a password field, it never sends its value back to the browser."""

    def format_value(self, value: Any) -> None:
        return None


class RepositoryForm(SharedForm, forms.ModelForm[Repository]):
    new_token = forms.CharField(
        label="Access token",
        required=False,
        widget=secret_input(),
        help_text=(
            "On GitHub it must write contents, pull requests and issues. On GitLab it needs the api scope, and on "
            "Gitea write:repository, write:issue and read:user. Stored encrypted, and never shown again."
        ),
    )
    new_app_key = forms.CharField(
        label="Private key",
        required=False,
        max_length=20_000,
        widget=UnechoedTextarea({"rows": 3, "class": "mono", "autocomplete": "off", "spellcheck": "false"}),
        help_text="The whole .pem file. Stored encrypted, and never shown again.",
    )
    may_close = forms.BooleanField(label="Close those pull requests in QUAD, and change the address", required=False)

    class Meta:
        model = Repository
        fields = ["url", "forge", "branch", "api_url", "app_id"]
        labels = {"forge": "Git host"}
        widgets = {"url": forms.TextInput({"placeholder": "https://github.com/acme/shop"})}
        help_texts = {
            "url": "An https URL. The operator may also give an ssh address or a path on this machine.",
            "forge": "The service that hosts it. With plain git, QUAD keeps pull requests itself.",
            "branch": "Pull requests go into it. Leave it empty for the repository's default.",
            "api_url": "Only if the Git host's API is not at its usual address.",
            "app_id": "Or its client ID. The App must be installed on the repository.",
        }

    def __init__(self, *args: Any, actor: Membership, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.actor = actor
        self.asks_to_close = False
        self.warnings: list[str] = []
        self._displaced: list[PullRequest] = []
        for name, stored in (("new_token", self.instance.token), ("new_app_key", self.instance.app_private_key)):
            if stored:
                self.fields[name].widget.attrs["placeholder"] = "Leave empty to keep the stored one"

    def _check(self) -> None:
        """Nothing is saved unless the connection works."""
        repository, token = self.instance, self.cleaned_data["new_token"]
        if not token.isascii() or not token.isprintable():
            raise InvalidInput("The token has a character that no token has. Copy it again.", field="new_token")
        had_token = bool(repository.token)
        if {"url", "api_url"} & set(self.changed_data) or (repository.pk and "forge" in self.changed_data):
            # A stored secret goes only to the address that it was given for.
            repository.token = repository.app_private_key = Secret()
            repository.operator_approved = self.actor.user.is_superuser
        if token:
            repository.token = Secret.of(token)
        set_url(repository, repository.url)
        if token and repository.app_id:
            raise InvalidInput("Give an access token or a GitHub App, not both.", field="app_id")
        set_app(repository, repository.app_id, self.cleaned_data["new_app_key"])
        if had_token and is_web_url(repository.url) and not (repository.token or repository.app_id):
            raise InvalidInput(
                "Enter the token again: QUAD sends a stored token only to the address that it was given for.",
                field="new_token",
            )
        check_connection(repository)
        if repository.pk:
            self._check_move()
        with suppress(ForgeError):  # What is required works, and quad doctor asks again.
            self.warnings = [str(lack) for lack in forge_for(repository).shortcomings()]

    def _check_move(self) -> None:
        stored = Repository.objects.get(pk=self.instance.pk)
        try:
            self._displaced = check_move(stored, self.instance, may_close=self.cleaned_data["may_close"])
        except Conflict as error:
            self.asks_to_close = error.code == "pull_requests_missing"
            raise

    def connect(self) -> Repository:
        self._check()
        with transaction.atomic():
            repository = self._store()
            audit.record(self.actor, "repository.saved", repository, ", ".join(self.changed_data))
            start_sync(repository, self.actor)
        return repository

    def _store(self) -> Repository:
        stored = Repository.objects.select_for_update(no_key=True).get(pk=self.instance.pk)
        if (stored.url, stored.forge) != (self.instance.url, self.instance.forge):
            self.instance.followed_since, self.instance.polled_at = timezone.now(), None
        self.warnings += renumber(stored, self._displaced)
        return self.save()


class NewRepositoryForm(RepositoryForm):
    project_key = forms.CharField(
        label="Ticket prefix", max_length=10, help_text="SHOP gives SHOP-1, SHOP-2 and so on."
    )

    class Meta(RepositoryForm.Meta):
        fields = ["name", *RepositoryForm.Meta.fields]

    def __init__(self, *args: Any, actor: Membership, **kwargs: Any) -> None:
        super().__init__(*args, actor=actor, instance=Repository(organization=actor.organization), **kwargs)

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if namesake := self.actor.organization.repositories.filter(name=name).first():
            state = (
                "archived. Restore it under Code, or choose" if namesake.is_archived else "connected already. Choose"
            )
            raise ValidationError(f"{name} is {state} another name.")
        return name

    def clean_project_key(self) -> str:
        key: str = self.cleaned_data["project_key"].upper()
        validate_project_key(key)
        return key

    def clean_forge(self) -> str:
        forge: str = self.cleaned_data["forge"]
        return (
            guess_forge(self.data.get("url", ""))
            if forge == PLAIN_GIT and (self.data.get("new_token") or self.data.get("app_id"))
            else forge
        )

    def _store(self) -> Repository:
        projects = Project.objects.filter(organization=self.actor.organization)
        self.instance.project, _ = projects.get_or_create(
            organization=self.actor.organization, key=self.cleaned_data["project_key"]
        )
        return self.save()


class PathRulesForm(SharedForm, forms.ModelForm[Repository]):
    class Meta:
        model = Repository
        fields = ["never_send", "local_only"]
        labels = {"never_send": "Never send to a model", "local_only": "Send to local models only"}
        widgets = dict.fromkeys(fields, forms.Textarea({"rows": 7, "class": "mono"}))
        help_texts = {
            "never_send": "No model sees these files. Test runs do not get them either, except for test fixtures.",
            "local_only": "These files, and summaries of them, go only to providers that the operator marked as local.",
        }


class DeletionForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}))

    def __init__(self, *args: Any, repository: Repository, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.repository = repository
        self.fields["name"].label = f"To confirm, type {repository.name}"

    def clean_name(self) -> str:
        if self.cleaned_data["name"] != self.repository.name:
            raise ValidationError(f"That is not {self.repository.name}, so nothing was deleted.")
        return self.repository.name
