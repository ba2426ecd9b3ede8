from gitops.models import Change

URL = "/api/ai/dev-agent/refactor"


def paths_of(data):
    return {file["path"]: file.get("newPath") for file in data["suggestion"]["files"]}


def test_a_rename_is_one_commit_and_no_model_call(api, repository, remote, model):
    data = api.post(URL, repository="shop", rename={"from": "Cart", "to": "Basket"})
    approved = api.post("/api/ai/dev-agent/approve", message_id=data["message_id"])

    branch = approved["branch"]
    assert paths_of(data) == {"shop/cart.py": "shop/basket.py", "shop/views.py": None, "tests/test_views.py": None}
    assert remote.git("log", "--format=%s", f"main..{branch}") == "Rename Cart to Basket"
    assert remote.read("shop/views.py", branch) == (
        b"from .basket import Basket\n\n\ndef show():\n    return Basket().total()  # An empty Cart.\n"
    )
    assert remote.git("ls-tree", branch, "shop/basket.py").startswith("100755")
    assert (model.calls, data["cost_usd"], data["findings"]) == ([], 0, [])
    assert {"path": "shop/views.py", "line": 5, "reason": "a comment"} in data["missed_references"]
    assert "`app.yaml:1`: configuration" in data["suggestion"]["explanation"]


def test_other_kinds_of_match_can_be_included(api, repository):
    names = {"from": "Cart", "to": "Basket", "include": ["configuration"], "rename_files": False}
    data = api.post(URL, repository="shop", rename=names)
    assert bytes(Change.objects.get().files.get(path="app.yaml").content) == b"model: shop.cart.Basket\n"
    assert {row["path"] for row in data["missed_references"]} == {"README.md", "shop/views.py"}


def test_an_ambiguous_name_lists_its_candidates_and_a_path_settles_it(api, repository):
    error = api.refusal(409, URL, repository="shop", rename={"from": "total", "to": "amount"})
    assert [candidate["name"] for candidate in error["candidates"]] == ["Cart.total", "Order.total"]

    data = api.post(URL, repository="shop", rename={"from": "total", "to": "amount", "path": "shop/order.py"})
    assert list(paths_of(data)) == ["shop/order.py"]


def test_a_file_in_utf_16_is_found(api, connect):
    connect({"A.cs": "class Cart {}", "B.cs": "class B : Cart {}".encode("utf-16")})
    api.post(URL, repository="shop", rename={"from": "Cart", "to": "Basket"})
    assert bytes(Change.objects.get().files.get(path="B.cs").content) == "class B : Basket {}".encode("utf-16")


def test_a_name_is_followed_through_a_modules_alias(api, connect):
    connect(
        {
            "price.ts": "export function formatPrice() {}\n",
            "cart.ts": 'import * as P from "./price"; P.formatPrice()\n',
            "inv/__init__.py": "",
            "inv/models.py": "class Item: ...\n",
            "stock.py": "from inv import models as M\n\nM.Item()\n",
        }
    )
    for old, new, path, expected in (
        ("formatPrice", "money", "cart.ts", b'import * as P from "./price"; P.money()\n'),
        ("Item", "Article", "stock.py", b"from inv import models as M\n\nM.Article()\n"),
    ):
        data = api.post(URL, repository="shop", rename={"from": old, "to": new})
        assert bytes(Change.objects.get(pk=data["message_id"]).files.get(path=path).content) == expected
        assert data["missed_references"] == []


def test_refusals(api, api_as, viewer, outsider, repository, settings):
    names = {"from": "Cart", "to": "Basket"}
    for body in ({}, {"instruction": " "}, {"rename": names, "instruction": "x"}):
        assert "instruction" in api.refusal(400, URL, repository="shop", **body)["message"]
    assert "from" in api.refusal(400, URL, repository="shop", rename={"to": "x"})["message"]
    assert "cannot be a name" in api.refusal(400, URL, repository="shop", rename=names | {"to": "class"})["message"]
    api.refusal(404, URL, repository="shop", rename=names | {"from": "Trolley"})
    api_as(viewer).refusal(403, URL, repository="shop", rename=names)
    api_as(outsider).refusal(404, URL, repository="shop", rename=names)
    settings.MAX_CHANGE_FILES = 2
    api.refusal(413, URL, repository="shop", rename=names)
    assert not Change.objects.exists()
