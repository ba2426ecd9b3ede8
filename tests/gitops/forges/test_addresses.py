from dataclasses import astuple

import pytest

from gitops.forges.hosted.addresses import address_of
from gitops.mirrors.remote import Remote
from gitops.models import Repository
from gitops.repositories.services import guess_forge, set_url
from quad.core.errors import InvalidInput, QuadError
from quad.encryption import Secret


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


@pytest.mark.parametrize(
    ("url", "given", "api", "project"),
    [
        ("https://gitlab.com/acme/web/shop.git", "", "https://gitlab.com/api/v4", "acme/web/shop"),
        ("ssh://git@altssh.gitlab.com:443/a/b/c/d.git", "", "https://gitlab.com/api/v4", "a/b/c/d"),
        ("git@git.example.com:acme/shop.git", "", "https://git.example.com/api/v4", "acme/shop"),
        (
            "https://example.com/lab/acme/shop",
            "https://example.com/lab/api/v4/",
            "https://example.com/lab/api/v4",
            "acme/shop",
        ),
        (
            "git@example.com:acme/web/shop",
            "https://example.com/lab/api/v4",
            "https://example.com/lab/api/v4",
            "acme/web/shop",
        ),
    ],
)
def test_gitlabs_groups_nest(url, given, api, project):
    address = address_of(Repository(forge="gitlab", url=url, api_url=given))
    assert (address.api, address.full_name) == (api, project)
    with pytest.raises(InvalidInput, match="clone URL"):
        address_of(Repository(forge="gitlab", url=f"{url}/-/tree/main", api_url=given))


def test_a_hosts_own_service_is_recognized():
    urls = (
        "https://gitlab.com/a/b",
        "git@github.com:a/b",
        "https://gitlab.com.example.com/a/b",
        "https://example.com/a",
    )
    assert list(map(guess_forge, urls)) == ["gitlab", "github", "git", "git"]


@pytest.mark.parametrize(
    ("url", "token", "user"),
    [
        ("https://alice@bitbucket.org/acme/shop.git", "ATCTT3xFfGN0", "x-token-auth"),
        ("https://bitbucket.org/acme/shop.git", "ATATT3xFfGF0", "x-bitbucket-api-token-auth"),
        ("https://alice@bitbucket.org/acme/shop.git", "another kind", "alice"),
        ("https://bitbucket.org/acme/shop.git", "another kind", "x-token-auth"),
        (f"https://{'t' * 40}@example.com/shop.git", "", ""),
    ],
)
def test_the_user_name_that_goes_with_a_token(db, url, token, user):
    repository = Repository(token=Secret.of(token))
    set_url(repository, url)
    assert (Remote(repository).user(), "@" in repository.url) == (user, False)


def test_git_is_given_the_urls_user_name_even_after_the_settings_are_saved(github, connect_hosted, owner, client_as):
    github.git_user = "alice"
    with pytest.raises(QuadError, match="refused the credentials"):
        connect_hosted(github, forge="git")
    assert connect_hosted(github, forge="git", url=github.url.replace("://", "://alice@")).status == "ready"
    form = {"url": github.url, "forge": "git", "branch": "main"}
    assert client_as(owner).post("/o/acme/code/shop/settings", form).status_code == 302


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
