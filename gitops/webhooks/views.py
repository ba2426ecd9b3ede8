import secrets

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from gitops.models import Repository
from gitops.repositories.access import access_repository
from gitops.webhooks.deliveries import receive
from gitops.webhooks.forms import SigningTokenForm
from quad.accounts import audit
from quad.api.envelope import json_answer
from quad.core.absolute_urls import absolute_url
from quad.core.errors import QuadError, TooLarge
from quad.core.text import storable
from quad.encryption import Secret
from quad.models import Membership, Role
from quad.web import new_secrets
from quad.web.pages import form_page, paginate


class NotSigned(QuadError):
    code = "bad_signature"
    status = 401


def _accept(request: HttpRequest, org: str, name: str) -> str:
    body = request.read(settings.MAX_WEBHOOK_BYTES + 1)  # `request.body` has the lower limit of pages.
    if len(body) > settings.MAX_WEBHOOK_BYTES:
        raise TooLarge(f"The body is over {settings.MAX_WEBHOOK_BYTES:,} bytes (QUAD_MAX_WEBHOOK_BYTES).")
    repositories = Repository.objects.select_related("organization")
    repository = repositories.filter(organization__slug=org, name=storable(name)).first()
    secret = repository.webhook_secret.reveal() if repository else ""
    # One answer for all three, so that a stranger cannot learn which repositories there are.
    if repository is None or not (
        secret and repository.forge_class.webhooks.is_authentic(body, request.headers, secret)
    ):
        raise NotSigned(
            "The signature or token is wrong or out of date, the repository has no webhook secret, or there is no such "
            "repository. Take the address and a secret from its Webhook page in QUAD."
        )
    repository.require_active()
    return receive(repository, request.headers, body)


@csrf_exempt
@login_not_required
@require_POST
def webhook(request: HttpRequest, org: str, repository: str) -> HttpResponse:
    try:
        outcome = _accept(request, org, repository)
    except QuadError as error:
        return json_answer(error.as_data(), error.status)
    return json_answer({"delivery": outcome}, 202 if outcome == "queued" else 200)


def _set_secret(repository: Repository, secret: str, actor: Membership) -> None:
    repository.webhook_secret = Secret.of(secret)
    repository.save(update_fields=["webhook_secret"])
    audit.record(actor, f"repository.webhook_secret_{'made' if secret else 'removed'}", repository)


@never_cache
@form_page(Role.MAINTAINER)
def webhook_settings(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    webhooks = found.forge_class.webhooks
    signing = SigningTokenForm(request.POST if "signing_token" in request.POST else None, repository=found)
    if signing.is_valid():
        _set_secret(found, signing.cleaned_data["signing_token"], member)
        messages.success(request, "Saved. QUAD now checks each webhook's signature with that token.")
        return redirect(request.path)
    if "remove" in request.POST:
        _set_secret(found, "", member)
        messages.success(request, "Webhooks are off. QUAD still looks every two minutes.")
        return redirect(request.path)
    if request.method == "POST" and not signing.is_bound:
        _set_secret(found, secret := secrets.token_hex(32), member)
        new_secrets.show(request, request.path, "Give your Git host this secret.", secret)
        return redirect(request.path)
    stored = found.webhook_secret.reveal()
    context = {
        "repository": found,
        "address": absolute_url(reverse("webhook", args=[member.organization.slug, found.name]), request),
        "instructions": webhooks.instructions,
        "signing_form": signing if webhooks.signing_token else None,
        "page_path": request.path,
        "new_secrets": list(new_secrets.shown_on(request, request.path, lambda value: value == stored)),
        "page": paginate(request, found.deliveries.select_related("job"), 20),
    }
    return render(request, "gitops/webhook.html", context)
