from collections import Counter

from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from agents.gateway.billing.limits import WARN_AT
from agents.gateway.billing.spending import month_summary
from agents.gateway.models import Transcript
from agents.usage.charts import day_chart
from agents.usage.export import csv_of
from agents.usage.filters import OperationFilter
from agents.usage.report import periods_until, usage_report
from agents.usage.savings import Saving
from agents.usage.tasks import current_sums
from quad.jobs.models import Job
from quad.jobs.registry import is_hidden_from
from quad.models import Membership
from quad.web.pages import page

LOG_ROWS = 50


@page
def usage(request: HttpRequest, member: Membership) -> HttpResponse:
    periods = periods_until(timezone.localdate())
    period = asked if (asked := request.GET.get("period")) in periods else "month"
    _, first, last = periods[period]
    if isinstance(sums := current_sums(member.organization, first, last), Job):
        return render(request, "agents/usage/overview.html", {"periods": periods, "period": period, "job": sums})
    report = usage_report(member.organization, first, last, sums)
    month = month_summary(member.organization)
    context = {
        "periods": periods,
        "period": period,
        "within": f"since={first}&until={last}",
        "report": report,
        "chart": day_chart(report.by_day),
        "month": month,
        "is_nearly_spent": month.budget_usd is not None and month.spent_usd >= WARN_AT * month.budget_usd,
    }
    return render(request, "agents/usage/overview.html", context)


@page
def log(request: HttpRequest, member: Membership) -> HttpResponse:
    """Pages go by id and nothing is counted, so that the last page of a long log is as quick as the first."""
    filters = OperationFilter(member.organization, request.GET)
    operations, before = filters.operations(), request.GET.get("before", "")
    if before.isdecimal() and len(before) < 19:
        operations = operations.filter(pk__lt=int(before))
    rows = list(operations[: LOG_ROWS + 1])
    context = {
        "form": filters.form,
        "operations": rows[:LOG_ROWS],
        "older": rows[-2].pk if len(rows) > LOG_ROWS else None,
    }
    return render(request, "agents/usage/log.html", context)


@page
def export(request: HttpRequest, member: Membership) -> StreamingHttpResponse:
    operations = OperationFilter(member.organization, request.GET).require_valid().operations()
    headers = {"Content-Disposition": f'attachment; filename="quad-operations-{timezone.localdate()}.csv"'}
    return StreamingHttpResponse(csv_of(operations), content_type="text/csv; charset=utf-8", headers=headers)


@page
def operation(request: HttpRequest, member: Membership, operation_id: int) -> HttpResponse:
    operations = member.organization.operations.select_related("user", "run__repository", "run__job")
    found = get_object_or_404(operations, pk=operation_id)
    is_private = found.run is not None and is_hidden_from(member, found.run.job)
    is_withheld = is_private and not member.is_admin  # Admins answer for what is sent to providers.
    transcript = None if is_withheld else Transcript.objects.filter(operation=found).first()
    parts = transcript.parts if transcript else []
    by_source: Counter[str] = Counter()
    for part in parts:
        by_source[part["source"]] += part["tokens"]
    context = {
        "operation": found,
        "transcript": transcript,
        "is_private": is_private,
        "is_withheld": is_withheld,
        "repository": found.run and found.run.repository,
        "by_source": by_source.most_common(),
        "sent_tokens": by_source.total(),
        "job_figures": found.run and found.run.operations.aggregate(calls=Count("pk"), usd=Sum("cost_usd")),
        "price": Saving(found.top_tier_cost_usd, found.cost_usd) if found.top_tier_cost_usd else None,
    }
    return render(request, "agents/usage/operation.html", context)
