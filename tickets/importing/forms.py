from collections import defaultdict
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from gitops.models import Repository
from quad.core.errors import TooLarge
from quad.core.text import counted
from quad.models import Organization
from tickets.forms import ListField
from tickets.importing.columns import FIELDS
from tickets.importing.decoding import require_within_import_limit
from tickets.importing.files import Choices
from tickets.importing.vocabulary import CHOICES


class UploadForm(forms.Form):
    file = forms.FileField(
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.tab"}),
        error_messages={"empty": "The file is empty. Export it again."},
    )
    repository = forms.ModelChoiceField(Repository.objects.none(), empty_label=None, label="Into")

    def __init__(self, *args: Any, organization: Organization, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["repository"].queryset = organization.repositories.active()  # type: ignore[attr-defined]

    def clean_file(self) -> UploadedFile:
        file: UploadedFile = self.cleaned_data["file"]
        try:
            require_within_import_limit(file.size or 0)  # Before it is read into memory.
        except TooLarge as error:
            raise forms.ValidationError(error.message) from None
        return file


class PreviewForm(forms.Form):
    """What a preview lets a person choose: the columns, which list this is, and what unknown words mean."""

    NO_COLUMN, SEVERAL_COLUMNS = "none", "several"

    def __init__(self, *args: Any, report: dict[str, Any], previewed: Choices, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.previewed = previewed
        examples = dict(report.get("examples", []))
        # By place, since a form would trim a name and change its line breaks.
        self.labels = {str(place): label for place, label in enumerate(examples)}
        for name in FIELDS:
            current = [] if report.get("about") == name else report.get("columns", {}).get(name, [])
            self.fields[name] = self._column_field(name, current, examples)
        if report.get("earlier_list") or previewed.is_same_list is not None:
            self.fields["same_list"] = self._list_field(report)
        self.words = {f"word_{place}": word for place, word in enumerate(report.get("unknown_words", []))}
        for name, word in self.words.items():
            self.fields[name] = forms.ChoiceField(
                required=False,
                label=f"{FIELDS[word['field']]} “{word['word']}”",
                help_text=counted(word["rows"], "row"),
                choices=[("", "Leave as shown"), *CHOICES[word["field"]].choices],
                initial=previewed.meanings.get(word["field"], {}).get(word["word"], ""),
            )

    def _column_field(self, name: str, current: list[str], examples: dict[str, str]) -> forms.ChoiceField:
        options = [(self.NO_COLUMN, "Choose a column" if name == "title" else "Not imported"), *self.labels.items()]
        initial = next((value for value, label in self.labels.items() if [label] == current), self.NO_COLUMN)
        if len(current) > 1:
            initial = self.SEVERAL_COLUMNS
            options.insert(1, (initial, ", ".join(current)))
        example = next(filter(None, map(examples.get, current)), "")
        return forms.ChoiceField(
            required=False, label=FIELDS[name], choices=options, initial=initial, help_text=example
        )

    def _list_field(self, report: dict[str, Any]) -> forms.ChoiceField:
        earlier = report.get("earlier_list") or "an earlier import"
        options = [
            ("same", f"A newer export of {earlier}: update its tickets"),
            ("new", "Another list: create new tickets"),
        ]
        is_same = report.get("is_same_list", self.previewed.is_same_list)
        initial = None if is_same is None else "same" if is_same else "new"
        return forms.ChoiceField(required=False, choices=options, initial=initial, widget=forms.RadioSelect)

    @property
    def column_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in FIELDS]

    @property
    def word_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.words]

    def _changed(self, name: str) -> str:
        value: str = self.cleaned_data.get(name, "")
        return value if value and value != self.fields[name].initial else ""

    @property
    def outdates_preview(self) -> bool:
        return any(map(self._changed, (*FIELDS, "same_list")))

    @property
    def choices(self) -> Choices:
        columns = {name: self.labels.get(value, "") for name in FIELDS if (value := self._changed(name))}
        meanings = defaultdict(dict, {field: dict(words) for field, words in self.previewed.meanings.items()})
        for name, word in self.words.items():
            meanings[word["field"]].pop(word["word"], None)
            if value := self.cleaned_data[name]:
                meanings[word["field"]][word["word"]] = value
        which = self._changed("same_list")
        is_same_list = which == "same" if which else self.previewed.is_same_list
        return Choices({**self.previewed.columns, **columns}, dict(meanings), is_same_list)


class FeedForm(forms.Form):
    labels = ListField(forms.CharField(max_length=100), required=False)
    includes_closed = forms.BooleanField(required=False)
