from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from gitops.changes.services import Base
from gitops.models import Repository
from gitops.repositories.access import access_repository
from quad.core.text import counted
from quad.jobs.models import Job, State
from quad.jobs.services import jobs_about
from quad.models import Membership, Role
from quad.web.forms import errors_shown_on
from quad.web.pages import action, form_page, submitted
from quality.runners.detection import detected_in
from quality.runners.suite import Suite
from quality.sandbox import is_sandboxed
from quality.suites import services, tasks
from quality.suites.forms import HostForm, PastedVariablesForm, SuiteForm, VariableForm
from quality.suites.models import SuiteRun, SuiteSetting


def _back_to(repository: Repository) -> HttpResponse:
    return redirect("quality:suites", repository.organization.slug, repository.name)


def _listed(repository: Repository) -> list[tuple[Suite, SuiteSetting | None]]:
    if not repository.head_commit:
        return []
    tree = Base.head_of(repository).tree()
    chosen = [(services.completed(setting, tree), setting) for setting in repository.suite_settings.all()]
    return [*chosen] or [(suite, None) for suite in detected_in(tree)]


def _runs_of(repository: Repository, job: Job | None) -> list[tuple[str, SuiteRun]]:
    result = job.result if job and job.result else {"run_ids": []}
    runs = repository.suite_runs.defer("cases").in_bulk(result["run_ids"])
    titles = dict(zip(result["run_ids"], result.get("titles", []), strict=False))
    return [(titles.get(pk, runs[pk].suite), runs[pk]) for pk in result["run_ids"] if pk in runs]


def _page(request: HttpRequest, member: Membership, repository: Repository, **bound: forms.Form) -> HttpResponse:
    kinds = (tasks.check_setup.name, tasks.prepare_tests.name)
    jobs = jobs_about(member.organization, repository.job_subject).filter(kind__in=kinds)
    done, hosts = jobs.filter(state=State.DONE).first(), list(repository.allowed_hosts.all())
    listed, runs = _listed(repository), _runs_of(repository, done)
    has_tests = any(suite.test_command for suite, _ in listed)
    context = {
        "repository": repository,
        "suites": listed,
        "needs_a_recipe": repository.head_commit and (not has_tests or any(run.exit_code != 0 for _, run in runs)),
        "variables": repository.test_variables.all(),
        "accepted": repository.accepted_failures.select_related("accepted_by"),
        "hosts": hosts,
        "host_names": [host.name for host in hosts],
        "form": VariableForm(),
        "paste_form": PastedVariablesForm(prefix="paste"),
        "host_form": HostForm(),
        "job": jobs.first(),
        "done": done,
        "runs": runs,
        "is_sandboxed": is_sandboxed(),
    }
    return render(request, "quality/suites.html", context | bound)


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
    return _page(request, member, found, form=form)


@action(Role.MAINTAINER)
def paste_variables(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found, form = access_repository(member, repository), PastedVariablesForm(request.POST, prefix="paste")
    if form.is_valid():
        with errors_shown_on(form):
            count = services.set_variables(repository=found, actor=member, **form.cleaned_data)
            messages.success(request, f"Saved {counted(count, 'variable')}.")
            return _back_to(found)
    return _page(request, member, found, paste_form=form)


@action(Role.MAINTAINER)
def allow_host(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found, form = access_repository(member, repository), HostForm(request.POST)
    if form.is_valid():
        with errors_shown_on(form):
            services.allow_host(repository=found, name=form.cleaned_data["host"], actor=member)
            tasks.start_setup_check(found, member)
            return _back_to(found)
    return _page(request, member, found, host_form=form)


@action(Role.MAINTAINER)
def remove_host(request: HttpRequest, member: Membership, repository: str, host_id: int) -> HttpResponse:
    found = access_repository(member, repository)
    services.remove_host(host=get_object_or_404(found.allowed_hosts, pk=host_id), actor=member)
    return _back_to(found)


@form_page(Role.MAINTAINER)
def edit_suite(request: HttpRequest, member: Membership, repository: str, number: int | None = None) -> HttpResponse:
    """`number` counts the suites as listed, because a detected one has no id."""
    found = access_repository(member, repository)
    listed = _listed(found)
    if number is not None and number >= len(listed):
        raise Http404
    suite, setting = (None, None) if number is None else listed.pop(number)
    row = {key: getattr(setting, key) for key in services.KEYS} if setting else services.as_row(suite) if suite else {}
    form = SuiteForm(submitted(request), initial=row | {"services": list(suite.services) if suite else []})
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


@action(Role.MAINTAINER)
def withdraw(request: HttpRequest, member: Membership, repository: str, failure_id: int) -> HttpResponse:
    found = access_repository(member, repository)
    services.withdraw_acceptance(failure=get_object_or_404(found.accepted_failures, pk=failure_id), actor=member)
    return _back_to(found)


@action(Role.DEVELOPER)
def check_setup(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    tasks.start_setup_check(found, member)
    return _back_to(found)
