"""The Settings tab that connects a coding agent."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.mcp.clients import VARIABLE, clients_of
from agents.mcp.tools import TOOLS
from quad.core.absolute_urls import absolute_url
from quad.models import Membership
from quad.web.pages import page


@page
def coding_agents(request: HttpRequest, member: Membership) -> HttpResponse:
    address = absolute_url("/mcp", request)
    context = {
        "address": address,
        "variable": VARIABLE,
        "clients": clients_of(address),
        "tools": [tool for tool in TOOLS.values() if member.has_role(tool.need)],
    }
    return render(request, "agents/mcp/settings.html", context)
