"""Tags and filters that every template has, without {% load %}."""

import copy
from datetime import datetime
from decimal import Decimal
from typing import Any

from django import template
from django.contrib.humanize.templatetags.humanize import intcomma, naturaltime
from django.templatetags.static import static
from django.urls import resolve, reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.timezone import localtime

from quad.core.markdown import render_markdown
from quad.jobs.registry import is_steerable, may_control
from quad.web.partials import mark_live

register = template.Library()
register.filter("markdown", render_markdown)
register.filter("thousands", intcomma)
register.filter(is_steerable)
register.filter(may_control)


@register.simple_tag(takes_context=True)
def org_url(context: template.Context, name: str, *args: Any) -> str:
    """Like {% url %}, inside the current organization."""
    return reverse(name, args=[context["org"].slug, *args])


@register.simple_tag(takes_context=True)
def fragment(context: template.Context, name: str, *args: Any) -> SafeString:
    """Render another view in place. This is how a page shows a part that belongs to a higher app."""
    match = resolve(org_url(context, name, *args))
    request = copy.copy(context["request"])
    request.method = "GET"
    return mark_safe(match.func(request, **match.kwargs).content.decode())


@register.simple_block_tag(takes_context=True)
def live(context: template.Context, content: str) -> SafeString:
    """Around one element with an id, which is then swapped when an action or a job changes it."""
    return mark_live(context["request"], content)


@register.simple_tag(takes_context=True)
def post_to(context: template.Context, target: str = "", *args: Any) -> SafeString:
    """A form's attributes, for an action that swaps what it changes. `target` is a route, a URL, or this page."""
    url = org_url(context, target, *args) if target and "/" not in target else target or context["request"].path
    return format_html('method="post" action="{0}" hx-post="{0}" hx-swap="none" hx-sync="this:drop" data-partial', url)


@register.simple_tag
def icon(name: str) -> SafeString:
    """One of the symbols in static/icons.svg."""
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name)


@register.simple_block_tag
def capture(content: str) -> str:
    return content.strip()


@register.inclusion_tag("components/nav_link.html", takes_context=True)
def nav_link(context: template.Context, section: str, label: str, symbol: str, name: str, count: int = 0) -> Any:
    url = org_url(context, name)
    return {"url": url, "label": label, "symbol": symbol, "count": count, "is_current": context["section"] == section}


@register.filter
def usd(amount: Decimal | float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:.4f}" if 0 < abs(float(amount)) < 0.1 else f"${amount:,.2f}"


@register.filter
def ago(moment: datetime | None) -> str:
    if moment is None:
        return "never"
    words = str(naturaltime(moment))
    words = "just now" if "second" in words or words == "now" else words.partition(",")[0].removesuffix(" ago") + " ago"
    exact = f"{localtime(moment):%d %b %Y, %H:%M %Z}"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, words)
