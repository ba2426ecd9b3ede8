from collections import defaultdict
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from gitops.models import Repository
from quad.core.errors import TooLarge
from quad.core.text import counted
from quad.models import Organization
from tickets.forms import ListField
from tickets.importing.decoding import require_within_import_limit
from tickets.importing.vocabulary import CHOICES, Meanings


class UploadForm(forms.Form):
    file = forms.FileField(
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.tab"}),
        error_messages={"empty": "The file is empty. Export it again."},
    )
    repository = forms.ModelChoiceField(Repository.objects.none(), empty_label=None, label="Into")

    def __init__(self, *args: Any, organization: Organization, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["repository"].queryset = organization.repositories.all()  # type: ignore[attr-defined]

    def clean_file(self) -> UploadedFile:
        file: UploadedFile = self.cleaned_data["file"]
        try:
            require_within_import_limit(file.size or 0)  # Before it is read into memory.
        except TooLarge as error:
            raise forms.ValidationError(error.message) from None
        return file


class MeaningsForm(forms.Form):
    """Asks about each of a preview's unknown words."""

    def __init__(self, *args: Any, words: list[dict[str, Any]], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.words = {f"word_{place}": word for place, word in enumerate(words)}
        for name, word in self.words.items():
            self.fields[name] = forms.ChoiceField(
                required=False,
                label=f"{word['field'].removeprefix('ticket_').capitalize()} “{word['word']}”",
                help_text=counted(word["rows"], "row"),
                choices=[("", "Leave as shown"), *CHOICES[word["field"]].choices],
            )

    @property
    def meanings(self) -> Meanings:
        meanings: dict[str, dict[str, str]] = defaultdict(dict)
        for name, word in self.words.items():
            if value := self.cleaned_data[name]:
                meanings[word["field"]][word["word"]] = value
        return meanings


class FeedForm(forms.Form):
    labels = ListField(forms.CharField(max_length=100), required=False)
    includes_closed = forms.BooleanField(required=False)
