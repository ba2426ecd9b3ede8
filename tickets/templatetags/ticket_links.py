from django import template
from django.utils.safestring import SafeString

from quad.core.markdown import render_markdown
from quad.models import Organization
from tickets.selectors.references import references_in

register = template.Library()


@register.filter
def markdown_with_keys(text: str, organization: Organization) -> SafeString:
    """As `markdown`, and the keys of the organization's tickets become links."""
    return render_markdown(text, references_in([text], organization))
