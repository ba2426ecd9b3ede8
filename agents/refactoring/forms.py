from django import forms

from indexing.rename import Rename


def _name_input(example: str) -> forms.TextInput:
    return forms.TextInput({"class": "mono", "placeholder": example, "spellcheck": "false", "autocomplete": "off"})


class InstructionForm(forms.Form):
    instruction = forms.CharField(
        label="What should change?",
        help_text="Name the classes, functions, files or folders as the code spells them.",
        widget=forms.Textarea(
            {"rows": 5, "placeholder": "Extract an interface from PaymentService, and depend on that"}
        ),
    )

    def as_request(self) -> str:
        return self.cleaned_data["instruction"]


class RenameForm(forms.Form):
    old = forms.CharField(label="Current name", max_length=500, widget=_name_input("Cart or Cart.total"))
    new = forms.CharField(label="New name", max_length=200, widget=_name_input("Basket"))
    moves_files = forms.BooleanField(label="Also rename a file that is named after it", initial=True, required=False)
    path = forms.CharField(required=False, max_length=4096, widget=forms.HiddenInput)

    def as_request(self) -> Rename:
        return Rename(**self.cleaned_data)
