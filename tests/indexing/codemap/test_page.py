from django.conf import settings
from django.urls import reverse

from gitops.repositories.services import sync_repository
from indexing.codemap.services import map_for
from indexing.languages.tokens import count_tokens
from tests.indexing.codemap.samples import DJANGO, REACT, map_of
from tests.support.factories import RepositoryFactory
from tests.support.remotes import SHOP


def address():
    return reverse("indexing:codemap", args=["acme", "shop"])


def test_the_map_is_cached_until_the_tree_changes(repository, remote):
    folder = settings.CACHE_FOLDER / "codemaps" / str(repository.cache_key)
    assert map_for(repository) == map_of(SHOP)
    [first] = folder.iterdir()
    written = first.stat().st_ino
    assert (map_for(repository), first.stat().st_ino) == (map_of(SHOP), written)

    first.write_text('{"facts": [')
    assert map_for(repository) == map_of(SHOP)

    remote.commit(DJANGO)
    sync_repository(repository)
    assert map_for(repository) == map_for(repository) == map_of(SHOP | DJANGO)
    assert len(list(folder.iterdir())) == 1


def test_the_page_links_each_fact_to_its_line(connect, client_as, viewer, outsider):
    repository, client = connect(DJANGO | REACT), client_as(viewer)
    page = client.get(address()).text
    assert f'files/shop/models.py?ref={repository.head_commit}#L9">Order [orders]</a>' in page
    assert "&lt;Cart&gt;" in page
    assert "<Cart>" not in page
    assert f"{count_tokens(map_for(repository).as_text())} tokens" in page
    assert client_as(outsider).get(address()).status_code == 404

    filtered = client.get(address(), {"q": "CUSTOMER"}).text
    assert ">Order [orders]</a>" in filtered
    assert ">ANY /admin/</a>" not in filtered


def test_a_repository_that_is_not_fetched_says_so(acme, client_as, viewer):
    RepositoryFactory(organization=acme, name="shop")
    assert "once the repository has been fetched" in client_as(viewer).get(address()).text
