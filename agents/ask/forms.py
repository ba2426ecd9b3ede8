from django import forms

from agents.ask.questions import Mode

_EXAMPLE = "What happens when a request fails?"


class QuestionForm(forms.Form):
    text = forms.CharField(label="Question", widget=forms.Textarea({"rows": 2, "placeholder": _EXAMPLE}))
    mode = forms.ChoiceField(choices=Mode.choices, widget=forms.Select({"aria-label": "How to search"}))
    path = forms.CharField(
        required=False,
        max_length=4096,
        widget=forms.TextInput({"aria-label": "A file to include", "placeholder": "A file to include (optional)"}),
    )
    rerank = forms.BooleanField(required=False)
