from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from gitops.access import access_repository
from gitops.changes import Base
from gitops.models import Repository
from quad.forms import errors_shown_on
from quad.jobs.services import jobs_about
from quad.models import Membership, Role
from quad.pages import action, form_page, submitted
from quality.sandbox import is_sandboxed
from quality.suites import services, tasks
from quality.suites.forms import SuiteForm, VariableForm
from quality.suites.models import SuiteSetting
from quality.suites.suite import Suite


def _back_to(repository: Repository) -> HttpResponse:
    return redirect("quality:suites", repository.organization.slug, repository.name)


def _listed(repository: Repository) -> list[tuple[Suite, SuiteSetting | None]]:
    if not repository.head_commit:
        return []
    tree = Base.head_of(repository).tree()
    chosen = [(services.completed(setting, tree), setting) for setting in repository.suite_settings.all()]
    return [*chosen] or [(suite, None) for suite in services.detected_in(tree)]


@form_page(Role.VIEWER)
def suites(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found, form = access_repository(member, repository), VariableForm(submitted(request))
    if form.is_bound:
        member.require(Role.MAINTAINER)
    if form.is_valid():
        with errors_shown_on(form):
            services.set_variable(repository=found, actor=member, **form.cleaned_data)
            messages.success(request, f"{form.cleaned_data['name']} is saved.")
            return _back_to(found)
    job = jobs_about(member.organization, found.job_subject).filter(kind=tasks.check_setup.name).first()
    run_ids = job.result["run_ids"] if job and job.result else []
    context = {
        "repository": found,
        "suites": _listed(found),
        "variables": found.test_variables.all(),
        "form": form,
        "job": job,
        "runs": found.suite_runs.filter(pk__in=run_ids).defer("cases").order_by("pk"),
        "is_sandboxed": is_sandboxed(),
    }
    return render(request, "quality/suites.html", context)


@form_page(Role.MAINTAINER)
def edit_suite(request: HttpRequest, member: Membership, repository: str, number: int | None = None) -> HttpResponse:
    """`number` counts the suites as listed, because a detected one has no id."""
    found = access_repository(member, repository)
    listed = _listed(found)
    if number is not None and number >= len(listed):
        raise Http404
    suite, setting = (None, None) if number is None else listed.pop(number)
    form = SuiteForm(submitted(request), initial=services.as_row(setting or suite) if suite else {})
    if form.is_valid():
        with errors_shown_on(form):
            detected = [other for other, its_setting in listed if its_setting is None]
            services.save_suite(
                setting=setting or SuiteSetting(repository=found), row=form.cleaned_data, keep=detected, actor=member
            )
            messages.success(request, "The suite is saved. Check the set-up to try it.")
            return _back_to(found)
    return render(
        request, "quality/suites_form.html", {"repository": found, "form": form, "suite": suite, "setting": setting}
    )


@action(Role.MAINTAINER)
def remove_suite(request: HttpRequest, member: Membership, repository: str, setting_id: int) -> HttpResponse:
    found = access_repository(member, repository)
    services.remove_suite(setting=get_object_or_404(found.suite_settings, pk=setting_id), actor=member)
    return _back_to(found)


@action(Role.MAINTAINER)
def remove_variable(request: HttpRequest, member: Membership, repository: str, variable_id: int) -> HttpResponse:
    found = access_repository(member, repository)
    services.remove_variable(variable=get_object_or_404(found.test_variables, pk=variable_id), actor=member)
    return _back_to(found)


@action(Role.DEVELOPER)
def check_setup(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    tasks.start_setup_check(found, member)
    return _back_to(found)
