"""OpenID Connect's authorization code flow, with PKCE, and each way in which it fails put into words."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import urlsplit

import requests
from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.base import AuthProcess
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.urls import reverse

from quad.accounts.models import IdentityProvider
from quad.core.absolute_urls import absolute_url
from quad.core.errors import Forbidden, InvalidInput, UpstreamFailed
from quad.core.text import one_line, storable
from quad.encryption import Secret
from quad.security.addresses import require_web_address
from quad.security.masking import mask

WELL_KNOWN = "/.well-known/openid-configuration"
LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Claims:
    """Who the provider says has signed in. The email address and the name are only ever shown."""

    issuer: str
    subject: str
    email: str
    name: str


@dataclass(frozen=True)
class Attempt:
    """One visit to the provider, kept in the session until the browser is back."""

    code_verifier: str
    nonce: str
    purpose: dict[str, str]


def callback_url(slug: str, request: HttpRequest | None = None) -> str:
    return absolute_url(reverse("provider_callback", args=[slug]), request)


def _require_tls(url: str) -> None:
    """The ID token is trusted because it comes straight from the provider, so nobody may sit in between."""
    if require_web_address(url) not in LOOPBACK and urlsplit(url).scheme != "https":
        raise InvalidInput(f"{url} must start with https://. Only a provider on this machine may do without.")


def _quoted(*texts: object) -> str:
    return mask(one_line(": ".join(str(text) for text in texts if text)))[:300]


def _refusal(name: str, response: requests.Response) -> UpstreamFailed:
    said: dict[str, Any] = {}
    with suppress(ValueError, TypeError):
        said = dict(response.json())
    error, description = said.get("error"), str(said.get("error_description") or "")
    is_wrong_client = (
        error == "invalid_client"
        or (error == "unauthorized_client" and "secret" in description)  # Gitea has one code for this and a bad grant.
        or (error != "invalid_grant" and (response.status_code, response.request.method) == (401, "POST"))
    )
    if is_wrong_client:
        message = f"{name} refuses QUAD's client ID or client secret. The operator can correct them in the admin."
        return UpstreamFailed(message, code="wrong_client")
    if response.status_code >= 500:
        message = f"{name} is having trouble: it answered {response.status_code}. Try again later."
    else:
        message = f"{name} refused QUAD's request ({_quoted(error, description) or response.status_code})."
    return UpstreamFailed(message, code="refused")


@contextmanager
def _talking_to(provider: IdentityProvider) -> Iterator[None]:
    try:
        yield
    except requests.HTTPError as error:
        raise _refusal(provider.name, cast(requests.Response, error.response)) from error
    except requests.exceptions.SSLError as error:
        raise UpstreamFailed(
            f"The TLS certificate of {provider} cannot be verified. If it comes from your own authority, the operator "
            "can name that in REQUESTS_CA_BUNDLE."
        ) from error
    except (requests.ConnectionError, requests.Timeout) as error:
        raise UpstreamFailed(
            f"{provider} does not answer at {provider.issuer}. It may be down, or that address may be wrong."
        ) from error
    except (OAuth2Error, requests.RequestException, AttributeError, KeyError, TypeError, ValueError) as error:
        # The error's own text may hold a token. Its cause, if any, says what is wrong with the ID token.
        cause = f" ({_quoted(error.__cause__)})" if isinstance(error, OAuth2Error) and error.__cause__ else ""
        raise UpstreamFailed(f"{provider} gave an answer that QUAD cannot accept{cause}.", code="refused") from error


def discover(provider: IdentityProvider) -> dict[str, Any]:
    """The provider's description of itself."""
    _require_tls(provider.issuer)
    url, found = provider.issuer.rstrip("/") + WELL_KNOWN, {}
    with _talking_to(provider), get_adapter().get_requests_session() as session:
        try:
            found = session.get(url).json()
        except requests.HTTPError as error:
            if cast(requests.Response, error.response).status_code >= 500:
                raise
        except requests.JSONDecodeError:
            pass
    needed = ("issuer", "authorization_endpoint", "token_endpoint", "jwks_uri")
    if not isinstance(found, dict) or not all(isinstance(found.get(name), str) for name in needed):
        raise UpstreamFailed(f"There is no OpenID Connect configuration at {url}. Check the issuer's address.")
    if found["issuer"].rstrip("/") != provider.issuer.rstrip("/"):
        raise UpstreamFailed(
            f"The provider at {provider.issuer} gives its issuer as {_quoted(found['issuer'])}. They must be the same."
        )
    for name in ("authorization_endpoint", "token_endpoint", "userinfo_endpoint"):
        if name in found:
            _require_tls(str(found[name]))
    return found


class _Adapter(OpenIDConnectOAuth2Adapter):
    """Goes by the provider that it is given, where allauth would look in its own tables."""

    def __init__(self, request: HttpRequest | None, client: "_Client") -> None:
        super().__init__(request, client.app.provider_id)
        self.client = client

    @property
    def openid_config(self) -> dict[str, Any]:
        return self.client.configuration

    def get_provider(self) -> "_Client":
        return self.client

    def get_callback_url(self, request: HttpRequest | None, app: SocialApp) -> str:
        return callback_url(app.provider_id, request)


class _Client(OpenIDConnectProvider):
    def __init__(self, request: HttpRequest | None, provider: IdentityProvider, configuration: dict[str, Any]) -> None:
        app = SocialApp(
            provider=self.id,
            provider_id=provider.slug,
            name=provider.name,
            client_id=provider.client_id,
            secret=provider.client_secret.reveal(),
            settings={"oauth_pkce_enabled": True, "fetch_userinfo": "userinfo_endpoint" in configuration},
        )
        super().__init__(request, app=app)
        self.configuration = configuration

    def get_oauth2_adapter(self, request: HttpRequest | None) -> _Adapter:
        return _Adapter(request, self)


def check_provider(provider: IdentityProvider, request: HttpRequest | None = None) -> str:
    """Try the address and the secret, with nobody signing in. Return the issuer as the provider writes it."""
    client = _Client(request, provider, discover(provider))
    try:
        with _talking_to(provider):
            exchange = client.get_oauth2_adapter(request).get_client(request, client.app)
            exchange.get_access_token("only-a-check", pkce_code_verifier=secrets.token_urlsafe(48))
    except UpstreamFailed as error:
        if error.code != "refused":  # A provider that knows the client goes on to refuse the made-up code.
            raise
    return str(client.configuration["issuer"])


def start(request: HttpRequest, provider: IdentityProvider, **purpose: str) -> str:
    """Return the provider's address to send the browser to. `purpose` comes back in the `Attempt`."""
    nonce = secrets.token_urlsafe(24)
    kept = Secret.of(json.dumps(purpose)).encrypted  # It may hold an invitation's link.
    client = _Client(request, provider, discover(provider))
    return str(client.redirect(request, AuthProcess.REDIRECT, data=kept, auth_params={"nonce": nonce}, nonce=nonce).url)


def resume(request: HttpRequest, provider: IdentityProvider) -> Attempt:
    """The attempt that this browser started. Each can be resumed once."""
    try:
        state = _Client(request, provider, {}).unstash_redirect_state(request, request.GET.get("state", ""))
    except PermissionDenied:
        raise Forbidden(
            f"That sign-in with {provider} took over ten minutes, or was started in another browser or at another "
            "address. Start again here."
        ) from None
    return Attempt(state["pkce_code_verifier"], state["nonce"], json.loads(Secret(state["data"]).reveal()))


def fetch_claims(request: HttpRequest, provider: IdentityProvider, attempt: Attempt) -> Claims:
    if "error" in request.GET or "code" not in request.GET:
        reason = _quoted(request.GET.get("error"), request.GET.get("error_description")) or "no reason was given"
        raise Forbidden(f"{provider} did not sign you in ({reason}).")
    client = _Client(request, provider, discover(provider))
    adapter = client.get_oauth2_adapter(request)
    with _talking_to(provider):
        exchange = adapter.get_client(request, client.app)
        tokens = adapter.get_access_token_data(request, client.app, exchange, attempt.code_verifier)
        said = adapter.complete_login(request, client.app, adapter.parse_token(tokens), response=tokens)
        token = said.account.extra_data.get("id_token", {})
        profile = token | said.account.extra_data.get("userinfo", {})
    subject = str(token.get("sub", ""))
    if token.get("nonce") != attempt.nonce or not subject or storable(subject) != str(profile["sub"]):
        raise UpstreamFailed(f"{provider} sent no ID token for this sign-in. Start again.")
    if "exp" not in token:  # allauth checks the issuer and the audience, but the expiry only if there is one.
        raise UpstreamFailed(f"{provider} sent an ID token that has no expiry, which QUAD cannot accept.")
    email, name = (one_line(str(profile.get(claim) or "")) for claim in ("email", "name"))
    return Claims(provider.issuer, subject, email[:254], name[:100])
