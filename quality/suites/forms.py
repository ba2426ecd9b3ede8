from typing import Any

from django import forms

from quad.web.forms import secret_input
from quality.sandbox.services import SERVICES


def _lines(label: str, help_text: str, rows: int = 2, **attributes: str) -> forms.CharField:
    widget = forms.Textarea({"rows": rows, "class": "mono", "spellcheck": "false", **attributes})
    return forms.CharField(label=label, required=False, widget=widget, help_text=help_text)


class SuiteForm(forms.Form):
    folder = forms.CharField(required=False, help_text="Where the commands start. Empty for the top of the repository.")
    runtimes = forms.CharField(
        required=False,
        widget=forms.TextInput({"class": "mono", "placeholder": "python 3.12, imagemagick"}),
        help_text="Versions, tools and conda-forge packages, beside or in place of the detected ones.",
    )
    setup_command = _lines(
        "Set-up command",
        "Reaches package registries, once for each version of the dependency files. Detected if empty.",
    )
    build_command = _lines(
        "Build command", "Runs before every test run, with no network. npm scripts and Python packages need none."
    )
    test_command = _lines(
        "Test command", "Runs with no network. {report} is where it writes JUnit XML. Detected if empty."
    )
    reports = forms.CharField(
        required=False, help_text="For a runner that chooses the place, such as target/surefire-reports/*.xml."
    )
    check_commands = _lines("Checks", "One command on each line. Detected if empty; write “none” to run none.", 3)
    services = forms.MultipleChoiceField(
        choices=sorted((name, service.title) for name, service in SERVICES.items()),
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="Each run gets its own, on localhost.",
    )
    timeout_s = forms.IntegerField(label="Time limit in seconds", required=False)

    def __init__(self, data: Any, initial: dict[str, Any]) -> None:
        checks = initial.get("check_commands")
        texts = {"runtimes": ", ".join(initial.get("runtimes", [])), "check_commands": "\n".join(checks or [])}
        super().__init__(data, initial=initial | texts | ({"check_commands": "none"} if checks == [] else {}))

    def clean_runtimes(self) -> list[str]:
        return self.cleaned_data["runtimes"].split(",")

    def clean_check_commands(self) -> list[str] | None:
        text = self.cleaned_data["check_commands"]
        return [] if text.lower() == "none" else text.splitlines() or None


class _Scope(forms.Form):
    folder = forms.CharField(
        label="Suite's folder", required=False, widget=forms.TextInput({"placeholder": "Every suite"})
    )
    is_for_setup = forms.BooleanField(label="Registry credentials: give them to the set-up step only", required=False)


class VariableForm(_Scope):
    name = forms.CharField(widget=forms.TextInput({"class": "mono", "placeholder": "NPM_TOKEN"}))
    value = forms.CharField(strip=False, widget=secret_input())


class PastedVariablesForm(_Scope):
    text = _lines(
        "Variables", "As in a .env file.", 5, placeholder="SECRET_KEY=for-tests\nDEBUG=true", autocomplete="off"
    )


class HostForm(forms.Form):
    host = forms.CharField(widget=forms.TextInput({"class": "mono", "placeholder": "downloads.example.com"}))
