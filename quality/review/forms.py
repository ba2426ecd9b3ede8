from collections.abc import Sequence
from typing import Any

from django import forms

from gitops.models import LineComment
from quality.gates.removals import Removal


class ApprovalForm(forms.Form):
    commit_subject = forms.CharField(label="Commit subject", max_length=200)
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


class LineForm(forms.Form):
    """Which line a comment is about."""

    file = forms.IntegerField(min_value=1, max_value=2**62, widget=forms.HiddenInput)
    side = forms.ChoiceField(choices=LineComment.Side.choices, widget=forms.HiddenInput)
    line = forms.IntegerField(min_value=1, max_value=2**30, widget=forms.HiddenInput)
