import pytest

from agents.gateway.activities import Activity, Tier
from agents.gateway.classifier import classify
from agents.gateway.models import ModelPolicy, RoutingRule
from agents.gateway.providers import ModelSpec, save_provider
from agents.gateway.routing import plan_route
from quad.core.errors import Conflict, Forbidden
from tests.support.providers.asking import asking
from tickets.models import Ticket


@pytest.mark.parametrize(
    ("message", "tier"),
    [
        ("Explain this function", "simple"),
        ("What is the status of SHOP-4?", "simple"),
        ("List the endpoints", "simple"),
        ("What does add do?", "simple"),
        ("Could you please describe the checkout", "simple"),
        ("Where is the address validated?", "simple"),
        ("Explain shop/migrations/0004_tax.py", "simple"),
        ("What does `rewrite` return?", "simple"),
        ("What does rewrite_url() do?", "simple"),
        ("thanks", "simple"),
        ("Add a list endpoint", "medium"),
        ("Can you add a status field?", "medium"),
        ("Explain this and then fix it", "medium"),
        ("How do I write a test for the cart?", "medium"),
        ("Why does checkout crash?", "medium"),
        ("The playlist shower", "medium"),
        ("", "medium"),
        ("Find the flaws in this architecture", "complex"),
        ("Do a security audit of the login", "complex"),
        ("Migrate the orders to PostgreSQL.", "complex"),
        ("REWRITE the cart", "complex"),
    ],
)
def test_chat_is_classified_by_whole_words(message, tier):
    assert classify(Activity.CHAT, message)[0] == tier


@pytest.mark.parametrize(
    ("activity", "words", "complexity", "tier"),
    [
        (Activity.IMPLEMENT, "What is the status?", "", "medium"),
        (Activity.IMPLEMENT, "Fix a typo", "simple", "medium"),
        (Activity.IMPLEMENT, "Add a field", "complex", "complex"),
        (Activity.IMPLEMENT, "Rewrite the importer", "", "complex"),
        (Activity.IMPLEMENT, "Fix a typo in the migration", "simple", "medium"),
        (Activity.IMPLEMENT, "Fix a typo in the migration guide", "", "medium"),
        (Activity.IMPLEMENT, "Add a migration for the new column", "", "medium"),
        (Activity.IMPLEMENT, "Rewrite the error message for an empty cart", "", "medium"),
        (Activity.IMPLEMENT, "Update the architecture diagram", "", "medium"),
        (Activity.IMPLEMENT, "The URL rewrite drops the query\n\nSince we migrated, or the redesign.", "", "medium"),
        (Activity.IMPLEMENT, "Fix the deadlock in checkout", "", "complex"),
        (Activity.ANALYZE, "Explain the prices", "", "medium"),
        (Activity.SUMMARIZE, "The architecture", "complex", "simple"),
        (Activity.DOCS, "Document it", "simple", "simple"),
        (Activity.CHAT, "What is the status?", "complex", "simple"),
        (Activity.CHAT, "Add the field", "complex", "complex"),
    ],
)
def test_activity_comes_first_and_the_tickets_complexity_counts(activity, words, complexity, tier):
    assert classify(activity, words, complexity)[0] == tier


@pytest.fixture
def hosted(acme):
    """Saved only: these tests plan routes, and call nobody."""
    kinds = ["deepseek", "openai", "gemini", "anthropic"]
    return {kind: save_provider(acme, name=kind, kind=kind, api_key="key", by_operator=False) for kind in kinds}


def names(member, activity=Activity.IMPLEMENT, **options):
    return [
        candidate.model.name for candidate in plan_route(member.organization, member, activity, **options).candidates
    ]


def test_providers_go_in_their_default_order_with_a_model_for_the_tier(hosted, teammate):
    assert names(teammate) == ["claude-sonnet-5-5", "gemini-3.8-flash", "gpt-6.2-sol", "deepseek-flash"]
    assert names(teammate, Activity.SUMMARIZE)[0] == "claude-haiku-5-5"
    assert names(teammate, override=Tier.COMPLEX)[0] == "claude-opus-5-5"
    assert names(teammate, escalate=1) == names(teammate, escalate=5) == names(teammate, override=Tier.COMPLEX)


def test_provider_without_the_tier_goes_last_with_its_nearest_model(acme, hosted, teammate):
    hosted["anthropic"].offered_models.filter(name="claude-sonnet-5-5").delete()
    assert names(teammate) == ["gemini-3.8-flash", "gpt-6.2-sol", "deepseek-flash", "claude-opus-5-5"]


def test_rule_pins_an_activity_unless_a_person_chooses_the_tier(acme, hosted, teammate):
    RoutingRule.objects.create(organization=acme, activity="implement", model=hosted["openai"].offered_models.first())

    assert names(teammate)[:2] == ["gpt-6-luna", "claude-sonnet-5-5"]
    assert names(teammate, Activity.FIX)[0] == names(teammate, override=Tier.MEDIUM)[0] == "claude-sonnet-5-5"
    hosted["openai"].is_enabled = False
    hosted["openai"].save()
    assert "gpt-6-luna" not in names(teammate)


def test_highest_tier_of_a_role_holds_against_words_escalation_rules_and_overrides(acme, hosted, teammate, owner):
    ModelPolicy.objects.create(organization=acme, role="developer", highest_tier="medium")
    RoutingRule.objects.create(organization=acme, activity="implement", model=hosted["openai"].offered_models.last())

    assert names(teammate, request="Rewrite it")[0] == names(teammate, escalate=1)[0] == "claude-sonnet-5-5"
    with pytest.raises(Forbidden, match="highest tier that you may use is medium"):
        names(teammate, override=Tier.COMPLEX)
    assert names(owner)[0] == "gpt-6.2-astra"


def test_switched_off_features_are_refused(acme, hosted, teammate, owner, viewer):
    ModelPolicy.objects.create(organization=acme, switched_off=["chat"])
    ModelPolicy.objects.create(organization=acme, role="developer", switched_off=["refactor"])

    assert names(owner, Activity.REFACTOR)
    for member, activity, reason in [
        (owner, Activity.CHAT, "Chat is switched off for Acme"),
        (teammate, Activity.REFACTOR, "switched off for the developer role"),
        (viewer, Activity.ANALYZE, "needs the developer role"),
    ]:
        with pytest.raises(Forbidden, match=reason):
            names(member, activity)


def test_instances_providers_serve_only_organizations_without_their_own(hosted, teammate, outsider):
    with pytest.raises(Conflict, match="/admin/agents/provider/") as refusal:
        names(outsider)
    assert refusal.value.code == "no_provider"

    save_provider(None, name="house", kind="openai", api_key="key", models=[ModelSpec("gpt-4.1")], by_operator=True)

    assert names(outsider) == ["gpt-4.1"]
    assert "gpt-4.1" not in names(teammate)


def test_operation_says_why_it_was_routed_so(model, teammate, ticket):
    ticket.complexity = "complex"
    ticket.save()
    subtask = Ticket.objects.create(
        key="SHOP-1-1",
        parent=ticket,
        organization=ticket.organization,
        project=ticket.project,
        repository=ticket.repository,
    )
    operation = asking(teammate, ticket=subtask).reply.operation
    assert (operation.tier, operation.routing_reason) == ("complex", "The ticket was analysed as complex")
