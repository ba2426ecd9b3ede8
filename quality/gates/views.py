from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from gitops.repositories.access import access_repository
from quad.accounts import audit
from quad.models import Membership, Role
from quad.web.pages import form_page, submitted
from quality.gates.models import RepositoryGates
from quality.gates.reports import title_of
from quality.gates.services import policy_for, rules_for


class RulesForm(forms.ModelForm[RepositoryGates]):
    class Meta:
        model = RepositoryGates
        fields = [
            "protected_paths",
            "max_changed_files",
            "block_configuration",
            "block_deletions",
            "second_approver",
            "automatic_draft",
        ]
        widgets = {"protected_paths": forms.Textarea({"rows": 3, "class": "mono", "placeholder": "billing/"})}


@form_page(Role.VIEWER)
def gates(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    form = RulesForm(submitted(request), instance=rules_for(found))
    if form.is_bound:
        member.require(Role.MAINTAINER)
    if form.is_valid():
        form.save()
        changes = "; ".join(f"{name}: {form.cleaned_data[name]}" for name in form.changed_data)
        audit.record(member, "repository.gates_changed", found, changes)
        messages.success(request, "The rules are saved. New blocks apply from the next revision of each change.")
        return redirect(request.path)
    policy = policy_for(found.organization_id)
    context = {"repository": found, "form": form, "policy": policy, "advisory": list(map(title_of, policy.advisory))}
    return render(request, "quality/gates/settings.html", context)
