from typing import Any

from allauth.mfa.base.forms import AuthenticateForm
from django import forms


def _code_field(label: str, **attributes: Any) -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric", **attributes})
    return forms.CharField(label=label, max_length=40, widget=widget)


class CodeForm(AuthenticateForm):
    """Takes the app's code or a recovery code, each once, and counts the wrong ones."""

    code = _code_field("Code", autofocus=True)

    def clean_code(self) -> str:
        try:
            return str(super().clean_code())
        except forms.ValidationError as error:
            if error.code == "incorrect_code":
                raise forms.ValidationError("That code is wrong, or has been used. Enter the next one.") from None
            raise forms.ValidationError("That was too many wrong codes. Try again in 15 minutes.") from None


class FirstCodeForm(forms.Form):
    code = _code_field("Then enter the code that the app shows")
