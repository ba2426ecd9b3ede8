from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from quad.core.errors import Conflict, InvalidInput
from quad.jobs.models import UNFINISHED, Job
from quad.models import Membership, Role
from quad.web.pages import action, form_page, page, submitted
from quality.plans.forms import PlanForm
from quality.plans.models import TicketPlan
from quality.plans.plan import Plan
from quality.plans.services import delete_plan, save_plan
from tickets.selectors.access import access_ticket


@page
def panel(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    stored = TicketPlan.objects.filter(ticket=ticket).select_related("edited_by").first()
    jobs = Job.objects.filter(organization=member.organization, subject=ticket.job_subject, state__in=UNFINISHED)
    context = {
        "ticket": ticket,
        "stored": stored,
        "plan": stored and stored.plan,
        "is_busy": jobs.exists,
        "has_changes": ticket.changes.exists,
    }
    return render(request, "quality/plans/panel.html", context)


@form_page(Role.DEVELOPER)
def edit(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket, problem, conflict = access_ticket(member, key), "", ""
    stored = TicketPlan.objects.filter(ticket=ticket).first()
    form = PlanForm(stored.plan if stored else Plan(), submitted(request))
    version = request.POST.get("version", stored.version if stored else "")
    if request.method == "POST" and form.is_valid():
        try:
            save_plan(ticket=ticket, plan=form.plan, actor=member, replacing=version)
            return redirect(request.path if "more" in request.POST else ticket)
        except InvalidInput as error:
            problem = error.message
        except Conflict as error:
            stored = TicketPlan.objects.get(ticket=ticket)
            conflict, version = error.message, stored.version
    context = {"ticket": ticket, "stored": stored, "form": form, "problem": problem}
    return render(request, "quality/plans/edit.html", context | {"conflict": conflict, "version": version})


@action(Role.DEVELOPER)
def delete(request: HttpRequest, member: Membership, key: str) -> HttpResponse:
    ticket = access_ticket(member, key)
    delete_plan(ticket=ticket, actor=member)
    return redirect(ticket)
