from django.template.loader import render_to_string

from agents.gateway.billing.models import Budget, MemberBudget
from agents.gateway.models import ModelPolicy, Provider
from tests.support.providers.asking import asking


def link_of(member, **options):
    return asking(member, **options).job.error["link"]


def test_each_budget_links_to_the_field_that_raises_it(model, acme, teammate, owner, ticket, client_as):
    budget = Budget.objects.create(organization=acme)
    for field in ("monthly_usd", "per_member_usd", "per_ticket_usd"):
        Budget.objects.update(**{"monthly_usd": None, "per_member_usd": None, field: 0})
        assert link_of(teammate, ticket=ticket)["url"] == f"/admin/agents/budget/{budget.pk}/change/#id_{field}"

    own = MemberBudget.objects.create(member=teammate, monthly_usd=0)
    error = asking(teammate).job.error
    assert error["link"]["url"] == f"/admin/agents/memberbudget/{own.pk}/change/#id_monthly_usd"
    assert "under Member budgets" in error["message"]
    assert 'id="id_monthly_usd"' in client_as(owner).get(error["link"]["url"]).text
    shown = [render_to_string("components/error_link.html", error | {"member": one}) for one in (owner, teammate)]
    assert ["Raise the budget" in text for text in shown] == [True, False]


def test_provider_and_routing_errors_link_to_their_cure(fleet, acme, teammate):
    assert link_of(teammate)["url"] == "/admin/agents/provider/add/"

    shared = fleet.add(organization=None)
    assert link_of(teammate)["text"] == "Add a provider with your own key"
    shared.provider.delete()

    server = fleet.add()
    server.reply("implement", 401)
    assert link_of(teammate)["url"] == f"/admin/agents/provider/{server.provider.pk}/change/#id_new_key"

    ModelPolicy.objects.create(organization=acme, highest_tier="medium")
    policy = ModelPolicy.objects.create(
        organization=acme, role="developer", highest_tier="simple", switched_off=["chat"]
    )
    page = f"/admin/agents/modelpolicy/{policy.pk}/change/"
    assert link_of(teammate, activity="chat")["url"] == f"{page}#id_features"
    assert link_of(teammate, tier="complex")["url"] == f"{page}#id_highest_tier"

    Provider.objects.update(is_enabled=False)
    assert link_of(teammate)["url"] == "/admin/agents/provider/"
