from collections import Counter

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agents.gateway.models import Transcript
from agents.usage.savings import Saving, code_saving
from quad.models import Membership
from quad.pages import page


@page
def operation(request: HttpRequest, member: Membership, operation_id: int) -> HttpResponse:
    operations = member.organization.operations.select_related("member__user", "ticket", "run__repository")
    found = get_object_or_404(operations, pk=operation_id)
    transcript = Transcript.objects.filter(operation=found).first()
    parts = transcript.parts if transcript else []
    by_source: Counter[str] = Counter()
    for part in parts:
        by_source[part["source"]] += part["tokens"]
    context = {
        "operation": found,
        "transcript": transcript,
        "repository": found.run and found.run.repository,
        "by_source": by_source.most_common(),
        "sent_tokens": by_source.total(),
        "code": code_saving(parts, found.baseline_tokens),
        "price": Saving(found.top_tier_cost_usd, found.cost_usd) if found.top_tier_cost_usd else None,
    }
    return render(request, "agents/usage/operation.html", context)
