from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gitops.repositories.access import access_repository
from indexing.codemap.facts import Fact, Section
from indexing.codemap.services import map_for
from indexing.codemap.text import by_heading
from indexing.languages.tokens import count_tokens
from quad.models import Membership
from quad.web.pages import page

MAX_SHOWN = 300


@dataclass(frozen=True)
class Card:
    section: Section
    count: int
    groups: list[tuple[str, list[Fact]]]

    @property
    def hidden(self) -> int:
        return max(0, self.count - MAX_SHOWN)


def _mentions(fact: Fact, query: str) -> bool:
    return query.lower() in " ".join((fact.name, fact.path, *fact.details)).lower()


@page
def codemap(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    whole, query = map_for(found), request.GET.get("q", "").strip()
    cards = [
        Card(section, len(facts), list(by_heading(facts[:MAX_SHOWN]).items()))
        for section in Section
        if (facts := [fact for fact in whole.section(section) if _mentions(fact, query)])
    ]
    text = whole.as_text(exclude=found.path_rules.never_send)
    context = {"repository": found, "cards": cards, "query": query, "text": text, "tokens": count_tokens(text)}
    return render(request, "indexing/codemap.html", context)
