from django import forms

from quality.ai_folder.bridges import TOOLS


class ScaffoldForm(forms.Form):
    tools = forms.MultipleChoiceField(choices=[(name, tool.title) for name, tool in TOOLS.items()], required=False)
    drafts = forms.BooleanField(required=False)
