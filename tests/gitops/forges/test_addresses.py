from dataclasses import astuple

import pytest

from gitops.forges.hosted.addresses import address_of
from gitops.models import Repository
from quad.core.errors import InvalidInput


@pytest.mark.parametrize(
    ("forge", "url", "api"),
    [
        ("github", "https://github.com/acme/shop", "https://api.github.com"),
        ("github", "https://www.GitHub.com/acme/shop.git/", "https://api.github.com"),
        ("github", "git@github.com:acme/shop.git", "https://api.github.com"),
        ("github", "ssh://git@ssh.github.com:443/acme/shop.git", "https://api.github.com"),
        ("github", "https://acme.ghe.com/acme/shop", "https://api.acme.ghe.com"),
        ("github", "https://git.example.com:8443/acme/shop", "https://git.example.com:8443/api/v3"),
        ("github", "https://github.com.example.com/acme/shop", "https://github.com.example.com/api/v3"),
        ("gitea", "http://example.com:3000/acme/shop.git", "http://example.com:3000/api/v1"),
        ("gitea", "https://example.com/tools/gitea/acme/shop", "https://example.com/tools/gitea/api/v1"),
        ("gitea", "ssh://git@example.com:2222/acme/shop.git", "https://example.com/api/v1"),
        ("gitea", "example.com:acme/shop", "https://example.com/api/v1"),
    ],
)
def test_the_api_follows_from_the_clone_url(forge, url, api):
    assert astuple(address_of(Repository(forge=forge, url=url)))[1:] == (api, "acme", "shop")


def test_a_given_api_url_wins():
    repository = Repository(forge="gitea", url="git@example.com:acme/shop.git", api_url="https://example.org/api/v1/")
    assert address_of(repository).api == "https://example.org/api/v1"


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("url", "https://github.com/acme"),
        ("url", "https://github.com/acme/shop/tree/main"),
        ("url", "https://github.com/acme/.."),
        ("url", "git@github.com:acme/shop?x.git"),
        ("url", "/srv/acme/shop.git"),
        ("api_url", "example.com/api"),
        ("api_url", "https://user:password@example.com/api"),
    ],
)
def test_a_bad_address_is_blamed_on_its_field(field, value):
    with pytest.raises(InvalidInput) as raised:
        address_of(Repository(**{"forge": "github", "url": "https://github.com/acme/shop", field: value}))
    assert raised.value.details == {"field": field}
