"""Where the settings hook QUAD into django-allauth."""

import requests
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter

from quad.encryption import Secret


class SecondFactorAdapter(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return Secret.of(text).encrypted

    def decrypt(self, encrypted_text: str) -> str:
        return Secret(encrypted_text).reveal()


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    def get_requests_session(self) -> requests.Session:
        """A refusal raises with its response, from which `oidc` reads the cause."""
        session: requests.Session = super().get_requests_session()
        session.hooks["response"].append(lambda response, **_: response.raise_for_status())
        return session
