from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest

from quad.accounts.models import Role, User
from quad.core.text import storable


def attempted_email(request: HttpRequest, credentials: dict[str, Any] | None = None) -> str:
    """What failed sign-ins are counted under, so that changing the letter case earns no more tries."""
    return str(User.normalize_username(storable((credentials or request.POST).get("username") or "")))


class AddressField(forms.EmailField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=254, **options)

    def to_python(self, value: Any) -> str:
        return str(User.normalize_username(value or ""))


class SignInForm(AuthenticationForm):
    username = AddressField(label="Email", widget=forms.EmailInput({"autofocus": True, "autocomplete": "username"}))
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "That email and password do not match."}


class NewPasswordForm(forms.Form):
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        help_text="At least ten characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
    )


class JoinForm(NewPasswordForm):
    name = forms.CharField(label="Your name", max_length=100, widget=forms.TextInput({"autofocus": True}))
    field_order = ["name", "password"]


class SetupForm(JoinForm):
    email = AddressField(widget=forms.EmailInput({"autocomplete": "username"}))
    organization_name = forms.CharField(label="Organization", max_length=100, help_text="Your team or company.")
    field_order = ["name", "email", "password", "organization_name"]


class InvitationForm(forms.Form):
    email = AddressField()
    role = forms.ChoiceField(choices=Role.choices, initial=Role.DEVELOPER)


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)
    days = forms.TypedChoiceField(
        label="Expires",
        choices=[(7, "In 7 days"), (30, "In 30 days"), (90, "In 90 days"), (365, "In a year"), ("", "Never")],
        coerce=int,
        empty_value=None,
        initial=90,
        required=False,
    )
    access = forms.ChoiceField(
        choices=[
            ("write", "All that your role allows"),
            ("read", "Read-only"),
            ("mcp", "MCP only, for a coding agent"),
        ],
        required=False,
        help_text="Read-only changes nothing and uses no model. MCP only cannot approve or merge.",
    )


class ProfileForm(forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["name"]
        help_texts = {"name": "Commits that you approve carry this name."}


class ChangePasswordForm(PasswordChangeForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        del self.fields["old_password"].widget.attrs["autofocus"]
        self.fields["new_password1"].help_text = "At least ten characters."
        self.fields["new_password2"].help_text = ""
        self.fields["old_password"].label = "Current password"
        self.fields["new_password2"].label = "New password again"
