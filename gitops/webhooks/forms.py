from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from gitops.models import Repository
from quad.web.forms import secret_input


class SigningTokenForm(forms.Form):
    """For a forge that makes the key itself."""

    signing_token = forms.CharField(widget=secret_input())

    def __init__(self, *args: Any, repository: Repository, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.title, self.pattern = repository.get_forge_display(), repository.forge_class.webhooks.signing_token
        self.fields["signing_token"].help_text = (
            f"If the webhook's form on {self.title} offers to generate one, paste it here. It replaces the secret, "
            "and is safer, because it is never sent."
        )

    def clean_signing_token(self) -> str:
        token: str = self.cleaned_data["signing_token"]
        if not (self.pattern and self.pattern.fullmatch(token)):
            raise ValidationError(f"That is not a signing token. Copy the whole of it from {self.title}.")
        return token
