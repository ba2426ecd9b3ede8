"""The set-up guide."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.gateway.providers import start_connection_test
from agents.setup.demo.loader import load_sample_project
from agents.setup.guide.forms import ProviderForm
from quad.jobs.services import with_steps
from quad.models import Membership, Role
from quad.web.forms import errors_shown_on
from quad.web.pages import action, form_page, submitted


@form_page(Role.ADMIN)
def guide(request: HttpRequest, member: Membership) -> HttpResponse:
    organization, form = member.organization, ProviderForm(submitted(request))
    if form.is_valid():
        with errors_shown_on(form):
            start_connection_test(form.save(member), member)
            return redirect(request.path)
    context = {
        "form": form,
        "providers": organization.providers.all(),
        "job": with_steps(organization.jobs.filter(subject__startswith="provider:")).first(),
        "repositories": organization.repositories.active().filter(is_sample=False),
        "sample": organization.repositories.filter(is_sample=True).first(),
        "public_url": settings.PUBLIC_URL,
        "env_file": settings.HOME.folder / ".env",
    }
    return render(request, "agents/guide.html", context)


@action(Role.ADMIN)
def test_provider(request: HttpRequest, member: Membership, provider_id: int) -> HttpResponse:
    start_connection_test(get_object_or_404(member.organization.providers, pk=provider_id), member)
    return redirect("agents:guide", member.organization.slug)


@action(Role.ADMIN)
def load_sample(request: HttpRequest, member: Membership) -> HttpResponse:
    load_sample_project(member.organization)
    return redirect(member.organization)
