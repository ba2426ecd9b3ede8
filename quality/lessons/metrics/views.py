from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gitops.repositories.access import access_repository
from quad.models import Membership
from quad.web.pages import page
from quality.lessons.metrics.figures import figures_of, in_words
from quality.lessons.metrics.months import causes_in, months_of
from quality.lessons.selectors import Standing, lessons_in_scope
from quality.lessons.services import with_records

LESSONS_SHOWN = 5


@page
def overview(request: HttpRequest, member: Membership) -> HttpResponse:
    organization, name = member.organization, request.GET.get("repository")
    repository = access_repository(member, name) if name else None
    months = months_of(organization, repository)
    lessons = lessons_in_scope(organization, repository) if repository else organization.lessons.defer("vector")
    lessons = with_records(lessons.exclude(standing=Standing.RETIRED)).select_related("repository", "project")
    now = months[0]
    context = {
        "repository": repository,
        "repositories": organization.repositories.all(),
        "has_figures": not all(month.is_empty for month in months),
        "now": now,
        "passed_first_try": sum(now.first_tries),
        "ticket_time": in_words(now.median_ticket_seconds),
        "fix_time": in_words(now.median_fix_seconds),
        "rows": [(month, figures_of(month)) for month in months],
        "causes": causes_in(months),
        "since": months[-1].start,
        "lessons": lessons.order_by("-standing", "-id")[:LESSONS_SHOWN],
    }
    return render(request, "quality/overview.html", context)
