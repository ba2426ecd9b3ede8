import pytest

CART = "class Cart:\n    def grand_total(self):\n        return 1\n\n\ndef empty():\n    return Cart()\n"
SHOP = {
    "shop/__init__.py": "",
    "shop/cart.py": CART,
    "shop/views.py": "from shop.cart import empty\n\n\ndef view(cart):\n    return empty(), cart.grand_total()\n",
    "shop/other.py": "import numpy\n\n\ndef f(empty):\n    return numpy.empty(empty)  # empty\n",
}
WITHOUT_EMPTY = CART.partition("\n\ndef")[0]


def test_a_removed_function_is_reported_on_its_old_line_with_its_real_users(validate):
    [finding] = validate(SHOP, {"shop/cart.py": WITHOUT_EMPTY})
    assert (finding.path, finding.line, finding.side, finding.title) == ("shop/cart.py", 6, "old", "Still in use")
    assert finding.message == "empty is gone from here, but is still used at shop/views.py:1, shop/views.py:5."


def test_a_removed_method(validate):
    [finding] = validate(SHOP, {"shop/cart.py": CART.replace("grand_total", "sum_up")})
    assert "Cart.grand_total is gone from here, but is still used at shop/views.py:5" in finding.message


def test_a_moved_file_whose_importer_was_forgotten(validate):
    [finding] = validate(SHOP, {"shop/cart.py": None, "shop/basket.py": CART})
    assert (finding.path, "shop/views.py:1" in finding.message) == ("shop/basket.py", True)


@pytest.mark.parametrize(
    "edits",
    [
        {"shop/cart.py": WITHOUT_EMPTY, "shop/views.py": ""},
        {"shop/cart.py": "from shop.new import empty\n" + WITHOUT_EMPTY, "shop/new.py": "def empty():\n    pass\n"},
        {"shop/cart.py": CART.replace("Cart:", "Base:") + "\n\nclass Cart(Base):\n    pass\n"},
    ],
    ids=["with its users", "moved and imported back", "pulled up"],
)
def test_a_removal_that_leaves_nothing_dangling(validate, edits):
    assert validate(SHOP, edits) == []


@pytest.mark.parametrize(
    ("files", "emptied"),
    [
        ({"a.ts": "export function f() {}\n", "b.ts": "import {f} from './a';\n"}, {"a.ts": "export {};\n"}),
        ({"a.go": "package a\nfunc F() {}\n", "b.go": "package a\nfunc G() { F() }\n"}, {"a.go": "package a\n"}),
        ({"A.java": "class A {}\n", "B.java": "class B { A a; }\n"}, {"A.java": None}),
    ],
)
def test_other_languages(validate, files, emptied):
    assert [finding.title for finding in validate(files, emptied)] == ["Still in use"]
