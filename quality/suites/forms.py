from typing import Any

from django import forms

from quad.forms import secret_input
from quality.suites.suite import POSTGRESQL


def _command(help_text: str) -> forms.CharField:
    widget = forms.Textarea({"rows": 2, "class": "mono", "spellcheck": "false"})
    return forms.CharField(required=False, widget=widget, help_text=help_text)


class SuiteForm(forms.Form):
    folder = forms.CharField(required=False, help_text="Where the commands start. Empty for the top of the repository.")
    setup_command = _command("Runs with the network, once for each version of the dependency files. Detected if empty.")
    test_command = _command("Runs with no network. {report} is where it writes JUnit XML. Detected if empty.")
    reports = forms.CharField(
        required=False, help_text="For a runner that chooses the place, such as target/surefire-reports/*.xml."
    )
    timeout_s = forms.IntegerField(label="Time limit in seconds", required=False)
    services = forms.BooleanField(label="Start a throw-away PostgreSQL, at DATABASE_URL", required=False)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["setup_command"].label = "Set-up command"

    def clean_services(self) -> list[str]:
        return [POSTGRESQL] if self.cleaned_data["services"] else []


class VariableForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"class": "mono", "placeholder": "NPM_TOKEN"}))
    value = forms.CharField(strip=False, widget=secret_input())
    folder = forms.CharField(
        label="Suite's folder", required=False, widget=forms.TextInput({"placeholder": "Every suite"})
    )
    is_for_setup = forms.BooleanField(label="A registry credential: give it to the set-up step only", required=False)
