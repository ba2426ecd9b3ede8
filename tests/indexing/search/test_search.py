import pytest

from gitops.mirrors.mirror import Mirror
from indexing.retrieval.queries import read_query
from indexing.search.services import Definition, find_definitions, search, search_commits
from tests.indexing.conftest import STORE


def paths(repository, query, **options):
    return [file.path for file in search(repository, query, **options).files]


def test_finds_the_file_from_any_kind_of_query(store):
    best = {
        "where is the shipping cost worked out?": "shop/shipping.py",
        "get_user_by_id": "web/getUserById.js",
        "users": "web/getUserById.js",
        "Crash\nError: No such customer was found": "web/getUserById.js",
        "Cart.total is wrong": "shop/cart.py",
        'Crash\n  File "/srv/app/shop/tax.py", line 5': "shop/tax.py",
        "parcels on Mondays": "docs/shipping.md",
        "Extend tests/test_shipping.py for the shipping cost": "tests/test_shipping.py",
    }
    assert {query: paths(store, query)[0] for query in best} == best


def test_tests_and_docs_rank_lower_but_are_found(store):
    first, *others = paths(store, "shipping cost")
    assert first == "shop/shipping.py"
    assert set(others) == {"tests/test_shipping.py", "docs/shipping.md"}


def test_what_the_best_file_imports_follows_it(store):
    assert paths(store, "sum") == ["shop/cart.py", "shop/tax.py"]


def test_excerpts_are_the_files_own_lines(store):
    for file in search(store, "shipping cost tax total").files:
        lines = STORE[file.path].splitlines(keepends=True)
        assert [each.text for each in file.excerpts] == [
            "".join(lines[each.start_line - 1 : each.end_line]) for each in file.excerpts
        ]


def test_queries_without_a_match_find_nothing(store):
    for query in ["zeppelin", "", "!!!", "\0\ud800", "'; --", "z" * 200_000, "<!--" * 40_000, "z." * 90_000]:
        assert paths(store, query) == []


def test_limit(store):
    assert paths(store, "shipping", limit=1) == ["shop/shipping.py"]


def test_text_in_other_scripts_and_encodings(indexed):
    files = {"a.txt": "计算运费的函数\n", "b.txt": "Größe der Lieferung\n", "c.py": b"# caf\xe9\r\nespresso = 1\r\n"}
    repository = indexed(files)
    assert (paths(repository, "运费"), paths(repository, "größe")) == (["a.txt"], ["b.txt"])
    assert search(repository, "espresso").files[0].excerpts[0].text == "# caf\ufffd\nespresso = 1\n"


@pytest.mark.parametrize("files", [{"logo.png": b"\0"}, {"empty.py": ""}])
def test_a_repository_without_text(indexed, files):
    assert paths(indexed(files), "anything") == []


def test_a_tree_is_laid_over_the_index_and_leaves_it_alone(store):
    changes = {"shop/coupons.py": b"def redeem_coupon(): ...\n", "shop/tax.py": b"LEVY = 1\n", "shop/cart.py": None}
    tree = Mirror(store).tree(store.head_commit).with_files(changes)
    assert paths(store, "coupon", tree=tree) == ["shop/coupons.py"]
    assert search(store, "levy", tree=tree).files[0].excerpts[0].text == "LEVY = 1\n"
    assert paths(store, "sum", tree=tree) == []
    assert find_definitions(store, "with_tax", tree=tree) == []
    assert paths(store, "coupon") == []
    assert paths(store, "sum")[0] == "shop/cart.py"


def test_repositories_do_not_see_each_other(store, indexed, outsider):
    rival = indexed({"secret.py": "plan = 1\n"}, "rival", organization=outsider.organization)
    assert (paths(rival, "plan shipping"), paths(store, "plan")) == (["secret.py"], [])


def test_find_definitions(store):
    total = Definition("shop/cart.py", "total", "Cart.total", "method", 5, 6)
    assert find_definitions(store, "total") == find_definitions(store, "Cart.total") == [total]
    assert find_definitions(store, "Order.total") == find_definitions(store, "") == []


def test_commits_with_the_rarer_words_come_first(indexed, store_remote):
    for message in ["Fix roundHalfUp for refunds", "Fix a typo", "Fix the build", "Add a logo"]:
        store_remote.commit({}, message)
    found = search_commits(indexed(store_remote), "fix rounding", 5)
    assert found[0].subject == "Fix roundHalfUp for refunds"
    assert len(found) == 3


def test_past_commits_point_at_files_unless_they_came_later(indexed, store_remote):
    before = store_remote.commit({"README.md": "A shop\n"}, "Describe the shop")
    store_remote.commit({"shop/tax.py": STORE["shop/tax.py"] + "\n"}, "Stop overcharging the Dutch")
    store = indexed(store_remote)
    assert (paths(store, "Dutch are overcharged"), paths(store, "Dutch", until=before)) == (["shop/tax.py"], [])


def test_what_changed_with_a_matching_test_follows_it(indexed, store_remote):
    store_remote.commit({"tests/test_vat.py": "def test_rotterdam():\n    assert 1\n", "shop/tax.py": "RATE = 1\n"})
    assert "shop/tax.py" in paths(indexed(store_remote), "rotterdam")


@pytest.mark.parametrize(
    "query", ["请看@shop/tax.py\uff0c谢谢", "shipping costはshop/tax.pyを見て", "See @shop/tax.py"]
)
def test_a_path_is_found_in_text_with_no_spaces(query):
    assert "shop/tax.py" in [mention.text for mention in read_query(query).mentions]


def test_a_committed_bundle_is_not_searched(indexed):
    assert paths(indexed(STORE | {"dist/esm/shop.js": STORE["web/getUserById.js"]}), "customer") == [
        "web/getUserById.js"
    ]
