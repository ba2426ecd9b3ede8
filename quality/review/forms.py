import re
from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

from gitops.models import LineComment
from quality.gates.removals import Removal
from quality.review.commit_messages import MAX_BODY_LENGTH
from quality.review.pull_requests.editable_text import MAX_TITLE_LENGTH


class TextField(forms.CharField):
    """A browser sends its line ends as CRLF, which would make text that nobody has touched look edited."""

    def to_python(self, value: Any) -> str:
        return re.sub(r"\r\n?", "\n", super().to_python(value) or "")


class PullRequestTextForm(forms.Form):
    pull_request_title = forms.CharField(label="Title", required=False, max_length=MAX_TITLE_LENGTH)
    pull_request_body = TextField(
        label="Description",
        required=False,
        widget=forms.Textarea({"rows": 8, "class": "mono"}),
        help_text="Markdown. QUAD adds the changed files, its verdict and the cost below it.",
    )

    def edits_to(self, suggested: Mapping[str, str]) -> dict[str, str]:
        """The fields that were sent with other text than this."""
        sent = {name: self.cleaned_data[name] for name in suggested if name in self.data and name in self.cleaned_data}
        return {name: text for name, text in sent.items() if text != suggested[name].strip()}


class ApprovalForm(PullRequestTextForm):
    commit_subject = forms.CharField(label="Commit subject", max_length=200)
    commit_body = TextField(
        label="Commit body",
        required=False,
        max_length=MAX_BODY_LENGTH,
        widget=forms.Textarea({"rows": 4, "class": "mono"}),
    )
    branch_name = forms.CharField(label="Branch", max_length=200, widget=forms.TextInput({"class": "mono"}))
    override_reason = forms.CharField(
        label="Why approve it anyway?",
        required=False,
        max_length=2000,
        help_text="This goes on the audit trail and into the pull request.",
    )
    create_pr = forms.BooleanField(label="Open a pull request", required=False)
    acknowledge = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, data: Any = None, *, removals: Sequence[Removal], **options: Any) -> None:
        super().__init__(data, **options)
        self.removals = removals
        self.fields["acknowledge"].choices = [(removal.path, removal.kind) for removal in removals]  # type: ignore[attr-defined]


class FileForm(forms.Form):
    file = forms.IntegerField(min_value=1, max_value=2**62, widget=forms.HiddenInput)


class LineForm(FileForm):
    """Which line a comment is about."""

    side = forms.ChoiceField(choices=LineComment.Side.choices, widget=forms.HiddenInput)
    line = forms.IntegerField(min_value=1, max_value=2**30, widget=forms.HiddenInput)
