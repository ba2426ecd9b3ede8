from decimal import Decimal

import pytest
from django.urls import reverse

from agents.gateway.billing.credits import balance
from agents.gateway.billing.models import Budget, CreditEntry, MemberBudget
from agents.gateway.models import ModelPolicy, Provider, RoutingRule
from agents.gateway.providers import ModelSpec, save_provider
from quad.models import AuditEntry
from tests.support.factories import MembershipFactory
from tests.support.jobs import run_jobs
from tests.support.providers.asking import asking

KEY = "an-anthropic-key-0123456789"


def url(model, view, *args):
    return reverse(f"admin:agents_{model}_{view}", args=args)


def errors(response):
    assert response.status_code == 200
    return str(response.context["errors"])


def provider_form(organization, *models, **fields):
    data = {"organization": organization.pk if organization else "", "name": "main", "kind": "anthropic"}
    data |= {"new_key": KEY, "timeout_s": 60, "max_concurrent_calls": 4, "is_enabled": "on"}
    data |= {"offered_models-TOTAL_FORMS": len(models), "offered_models-INITIAL_FORMS": sum("id" in m for m in models)}
    for number, model in enumerate(models):
        data |= {f"offered_models-{number}-{name}": value for name, value in model.items()}
    return data | fields


def as_shown(client, provider):
    """The provider's page, as a browser would send it back unchanged."""
    context = client.get(url("provider", "change", provider.pk)).context
    formset = context["inline_admin_formsets"][0].formset
    fields = [field for form in (context["adminform"].form, formset.management_form, *formset) for field in form]
    return {field.html_name: field.value() for field in fields if field.value() is not None}


@pytest.fixture
def admin(client_as, owner):
    return client_as(owner)


@pytest.fixture
def operator(client_as, db):
    return client_as(MembershipFactory(user__is_superuser=True))


@pytest.fixture
def provider(acme):
    return save_provider(acme, name="main", kind="anthropic", api_key=KEY, by_operator=False)


def test_name_kind_and_key_are_enough_and_the_key_is_never_shown(admin, acme):
    page = admin.post(url("provider", "add"), provider_form(acme), follow=True)

    provider = Provider.objects.get()
    assert (provider.api_key.reveal(), provider.priority, provider.offered_models.count()) == (KEY, 10, 3)
    assert "claude-sonnet-5-5" in page.text
    again = admin.post(url("provider", "add"), provider_form(acme))
    assert "already a provider with this name" in errors(again)
    for text in (page.text, again.text, str(AuditEntry.objects.values())):
        assert KEY not in text
        assert provider.api_key.encrypted not in text


def test_prices_can_be_edited_and_a_renamed_model_gets_its_own(admin, provider):
    changes = {"offered_models-0-output_usd_per_mtok": "0.75", "offered_models-1-name": "gpt-4-turbo"}
    form = as_shown(admin, provider) | changes
    assert "price is not known" in errors(admin.post(url("provider", "change", provider.pk), form))

    admin.post(url("provider", "change", provider.pk), form | {"offered_models-1-name": "claude-sonnet-4-5"})

    assert [model.output_usd_per_mtok for model in provider.offered_models.all()] == [Decimal("0.75"), 15, 20]
    assert Provider.objects.get().api_key.reveal() == KEY
    assert "claude-sonnet-4-5 was retired" in admin.get(url("provider", "change", provider.pk)).text


def test_new_address_needs_the_key_again(operator, provider, fleet):
    form = as_shown(operator, provider) | {"base_url": fleet.server().root}
    assert "enter it again" in errors(operator.post(url("provider", "change", provider.pk), form))


def test_a_provider_is_ready_only_once_it_has_answered_with_its_key_at_its_address(operator, fleet, teammate):
    old, new = fleet.add(), fleet.server()
    page = url("provider", "change", old.provider.pk)

    def is_ready():
        return "Not tested" not in operator.get(url("provider", "changelist")).text

    assert not is_ready()
    assert asking(teammate).reply
    operator.post(page, as_shown(operator, old.provider) | {"priority": 3})
    assert is_ready()

    moved = as_shown(operator, old.provider) | {"base_url": new.url}
    refusal = operator.post(page, moved)
    assert "enter it again" in errors(refusal)
    assert 'name="remove_key"' in refusal.text
    assert (Provider.objects.get().base_url, bool(Provider.objects.get().api_key)) == (old.url, True)

    operator.post(page, moved | {"remove_key": "on"})
    assert not is_ready()
    assert asking(teammate).reply
    assert "key-for-" not in str(new.calls[0].headers)
    assert is_ready()


def test_what_uses_a_model_is_named_before_it_goes(admin, acme, provider):
    save_provider(acme, name="main", kind="anthropic", models=[ModelSpec("gift", [], 0, 0)], by_operator=False)
    gift, page = provider.offered_models.last(), url("provider", "change", provider.pk)
    RoutingRule.objects.create(organization=acme, activity="chat", model=gift)
    Budget.objects.create(organization=acme, free_model=gift)
    form = as_shown(admin, provider)

    refusal = admin.post(page, form | {"offered_models-3-DELETE": "on"}).text
    for words in ("gift was not deleted", "routing rule for Chat</a>", "as its free model</a>"):
        assert words in refusal
    assert "must stay free" in errors(admin.post(page, form | {"offered_models-3-input_usd_per_mtok": "1"}))
    assert admin.post(page, form | {"offered_models-0-DELETE": "on"}).status_code == 302

    listed = admin.get(url("provider", "delete", provider.pk)).text
    for words in ("Chat: gift at main", "as its free model", "stored API key", "then has no provider"):
        assert words in listed
    switched_off = admin.post(page, as_shown(admin, provider) | {"is_enabled": ""}, follow=True).text
    assert "routing rules for these have no effect: Chat" in switched_off
    assert "Its provider is not in use" in admin.get(url("routingrule", "changelist")).text


def test_only_the_operator_adds_private_local_or_shared_providers(admin, operator, acme, fleet):
    own = {"kind": "ollama", "base_url": fleet.server().root, "new_key": "", "is_local": "on"}
    llama = {"name": "llama", "tiers": ["medium"]}
    assert "Ask the operator" in errors(admin.post(url("provider", "add"), provider_form(acme, llama, **own)))
    assert "required" in errors(admin.post(url("provider", "add"), provider_form(None)))
    assert "at least one model" in errors(operator.post(url("provider", "add"), provider_form(None, **own)))

    admin.post(url("provider", "add"), provider_form(acme, is_local="on"))
    operator.post(url("provider", "add"), provider_form(None, llama, **own))

    assert list(Provider.objects.values_list("organization", "is_local")) == [(acme.pk, False), (None, True)]


@pytest.mark.parametrize("is_shared", [False, True])
def test_save_and_test_shows_the_outcome(admin, operator, acme, fleet, is_shared):
    server = fleet.add(organization=None if is_shared else acme)
    server.reply("connection_test", 401, "OK")
    client, page = operator if is_shared else admin, url("provider", "change", server.provider.pk)

    for outcome in ("refused the API key", "passed: coder answered"):
        form = as_shown(client, server.provider) | {"agents_provider_test": ""}
        assert "Testing the connection" in client.post(page, form, follow=True).text
        run_jobs()
        assert outcome in client.get(page).text


def test_other_organizations_rows_are_hidden(client_as, outsider, acme, owner, provider):
    model = provider.offered_models.first()
    shared = save_provider(None, name="house", kind="openai", api_key="key", by_operator=True)
    rows = [
        provider,
        shared,
        RoutingRule.objects.create(organization=acme, activity="chat", model=model),
        ModelPolicy.objects.create(organization=acme),
        Budget.objects.create(organization=acme),
        MemberBudget.objects.create(member=owner, monthly_usd=1),
        CreditEntry.objects.create(organization=acme, amount_usd=1, balance_usd=1),
    ]
    client = client_as(outsider)

    for row in rows:
        assert client.get(url(row._meta.model_name, "change", row.pk)).status_code == 404
        assert row not in client.get(url(row._meta.model_name, "changelist")).context["cl"].result_list
    choices = client.get(url("routingrule", "add")).text
    assert ("gpt-6-luna" in choices, model.name in choices) == (True, False)


def test_rule_needs_a_model_that_its_organization_uses(operator, acme, outsider, provider):
    rule = {"activity": "chat", "model": provider.offered_models.first().pk}
    refused = operator.post(url("routingrule", "add"), rule | {"organization": outsider.organization_id})
    assert "does not use that provider" in errors(refused)
    operator.post(url("routingrule", "add"), rule | {"organization": acme.pk})
    assert RoutingRule.objects.get().organization == acme


def test_policy_stores_what_is_switched_off(admin, acme):
    features = admin.get(url("modelpolicy", "add")).context["adminform"].form["features"].value()
    policy = {"organization": acme.pk, "highest_tier": "medium", "features": set(features) - {"chat"}}

    assert "Chat" in admin.post(url("modelpolicy", "add"), policy, follow=True).text

    assert ModelPolicy.objects.get().switched_off == ["chat"]
    assert "already a policy" in errors(admin.post(url("modelpolicy", "add"), policy))


def test_budget_takes_limits_and_only_a_model_that_is_free(admin, acme, provider):
    assert "No limit" in admin.get(url("budget", "changelist")).text
    page = url("budget", "change", acme.budget.pk)
    assert "has a price" in errors(admin.post(page, {"free_model": provider.offered_models.first().pk}))
    save_provider(acme, name="main", kind="anthropic", models=[ModelSpec("gift", [], 0, 0)], by_operator=False)

    admin.post(page, {"monthly_usd": "50", "free_model": provider.offered_models.last().pk})

    assert Budget.objects.values_list("monthly_usd", "free_model__name").get() == (50, "gift")


def test_only_the_operator_grants_credits_and_nobody_edits_them(admin, operator, acme):
    grant = {"organization": acme.pk, "amount_usd": "25", "note": "Trial"}
    assert admin.post(url("creditentry", "add"), grant).status_code == 403
    operator.post(url("creditentry", "add"), grant)
    assert "only $25.00" in errors(operator.post(url("creditentry", "add"), grant | {"amount_usd": "-30"}))

    assert balance(acme.pk) == 25
    assert "$25.00" in admin.get(url("creditentry", "changelist")).text
    for view in ("change", "delete"):
        assert operator.post(url("creditentry", view, CreditEntry.objects.get().pk), grant).status_code == 403


@pytest.mark.parametrize("model", ["provider", "budget", "memberbudget", "creditentry"])
def test_many_rows_take_as_many_queries_as_one(
    operator, model, django_assert_num_queries, django_assert_max_num_queries
):
    def add_row():
        member = MembershipFactory()
        save_provider(member.organization, name="main", kind="deepseek", api_key="key", by_operator=False)
        MemberBudget.objects.create(member=member, monthly_usd=1)
        CreditEntry.objects.create(organization=member.organization, amount_usd=1, balance_usd=1)

    add_row()
    with django_assert_max_num_queries(30) as few:
        operator.get(url(model, "changelist"))
    count = len(few)
    for _ in range(5):
        add_row()
    with django_assert_num_queries(count):
        operator.get(url(model, "changelist"))


def test_two_admins_do_not_overwrite_each_other(admin, provider):
    page, mine = url("provider", "change", provider.pk), as_shown(admin, provider)
    theirs = {"priority": 3, "is_enabled": "", "offered_models-0-tiers": [], "offered_models-1-images": "false"}
    assert admin.post(page, mine | theirs).status_code == 302

    assert admin.post(page, mine | {"timeout_s": 9, "offered_models-0-context_tokens": 4000}).status_code == 302
    first, second, _ = provider.offered_models.all()
    assert Provider.objects.values_list("priority", "is_enabled", "timeout_s").get() == (3, False, 9)
    assert (first.tiers, first.context_tokens, second.images) == ([], 4000, False)

    assert "someone else changed this to “3”" in errors(admin.post(page, mine | {"priority": 4}))
    assert "Check that, then enter this again" in errors(admin.post(page, mine | {"new_key": f"{KEY}-new"}))
    second.delete()
    assert "someone else deleted a model" in errors(admin.post(page, mine | {"offered_models-1-DELETE": "on"}))
    assert (Provider.objects.get().priority, Provider.objects.get().api_key.reveal()) == (3, KEY)
