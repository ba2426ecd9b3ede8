from tests.indexing.rename.marked import check, offered


def test_a_class_with_its_file_and_every_way_to_import_it():
    files = {
        "shop/__init__.py": 'from .«shopping_cart→basket» import «ShoppingCart»\n__all__ = ["«ShoppingCart»"]\n',
        "shop/«shopping_cart→basket».py": """
class «ShoppingCart»:
    def copy(self, other: "list[«ShoppingCart»]") -> "«ShoppingCart»":
        return «ShoppingCart»(), ShoppingCarts, f"{«ShoppingCart».x}"
""",
        "a.py": "from shop import «ShoppingCart» as Cart\nCart()\n",
        "b.py": "import shop.«shopping_cart→basket»\nshop.«shopping_cart→basket».«ShoppingCart»(shop.«ShoppingCart»)\n",
        "c.py": "from shop import «shopping_cart→basket»\n«shopping_cart→basket».«ShoppingCart»\n"
        "def f(shopping_cart):\n    return shopping_cart\n",
        "d.py": "from shop import *\nclass Big(«ShoppingCart»): pass\n",
        "e.py": "import shop.«shopping_cart→basket» as m\nm.«ShoppingCart»\n"
        'patch("shop.«shopping_cart→basket».«ShoppingCart».copy")\npatch.object(m, "«ShoppingCart»")\n',
        "f.py": "from stripe import ShoppingCart\nimport paypal\nShoppingCart(paypal.ShoppingCart)\n",
        "g.py": "try:\n    from shop import «ShoppingCart»\nexcept ImportError:\n    «ShoppingCart» = None\n",
    }
    assert offered(check(files, "ShoppingCart", "Basket")) == []


def test_what_shadows_a_function_is_left_alone():
    source = """
def «total»(items): return «total»(items[1:])
def parameter(total, *, other=«total»): return total
def default(total=«total»): return total
def typed(a: int, total: int = 1): return total
def starred(*total): return total
def local():
    print(total)
    first, (total, *rest) = 1, (2, 3)
def loop(rows):
    for total in rows: print(total)
def context():
    with open("f") as total: return total
def caught():
    try: pass
    except OSError as total: return total
def imported():
    from math import total
    return total
def closure(total):
    return lambda: total
def declared():
    global «total»
    «total» = None
def matched(row):
    match row:
        case [total]: return total
squares = [total for total in «total»(1)], lambda total: total
report(total=«total»(1)).total
class Order:
    before = «total»
    def total(self): return «total»(self.total)
    after = total
"""
    check({"sums.py": source}, "sums.total", "add_up")


def test_a_method_with_its_overrides_and_not_its_namesakes():
    files = {
        "carts.py": """
class Cart:
    def «total»(self): return 1
    def show(self): return self.«total»(), getattr(self, "«total»")
class Gift(Cart): pass
class Logged:
    def «total»(self): return super().«total»()
class Big(Logged, Gift):
    def «total»(self): return super().«total»()
class Order:
    def __init__(self, cart: Cart | None): self.cart = cart
    def total(self): return self.cart.«total»() + self.total()
def make() -> Gift: ...
""",
        "use.py": """
import collections
from carts import Big, Cart, Order, make
def f(cart: Cart, order: "Order", anything):
    big = Big()
    cart.«total»(), order.total(), big.«total»(), make().«total»(), Cart.«total»(big), order.cart.«total»()
    collections.Counter().total()
    anything.total()
""",
    }
    assert offered(check(files, "Cart.total", "amount")) == [("use.py", 8, "uncertain")]


def test_a_distinctive_method_is_renamed_on_receivers_of_unknown_type():
    source = """
import requests
class Cart:
    @property
    def «line_items»(self): return 1
    @«line_items».setter
    def «line_items»(self, value): pass
def f(cart, carts):
    return cart.«line_items», carts[0].«line_items», requests.get("u").line_items
"""
    assert offered(check({"a.py": source}, "line_items", "lines")) == [("a.py", 9, "uncertain")]


def test_a_method_named_like_a_built_in_one_is_not():
    source = "class Cart:\n    def «items»(self): return self.«items»(), {}.items()\ndef f(row): return row.items()\n"
    assert offered(check({"a.py": source}, "items", "lines")) == [("a.py", 3, "uncertain")]


def test_a_constant_of_a_class_and_its_keyword():
    source = "@dataclass\nclass Box:\n    «size»: int = 1\nBox(«size»=2).«size»\nresize(size=3)\n"
    check({"a.py": source}, "size", "volume")


def test_a_class_that_extends_its_namesake_parts_from_it():
    files = {"a.py": "class «Cart»: pass\n", "b.py": "from a import «Cart→Basket as Cart»\nclass Cart(Cart): pass\n"}
    check(files, "Cart", "Basket", path="a.py")


def test_prose_is_offered_and_left_alone():
    files = {
        "a.py": 'class «Cart»:\n    """A Cart."""\n    label = "Cart"  # Cart\n',
        "README.md": "Use Cart, not Carts.\n",
        "app.yaml": "model: Cart\n",
        "node_modules/x/a.py": "class Cart: pass\n",
    }
    assert offered(check(files, "Cart", "Basket")) == [
        ("README.md", 1, "document"),
        ("a.py", 2, "comment"),
        ("a.py", 3, "string"),
        ("a.py", 3, "comment"),
        ("app.yaml", 1, "configuration"),
    ]


def test_imports_that_go_round_in_a_circle():
    files = {
        "a.py": "from b import *\nfrom b import f\nf()\n",
        "b.py": "from a import *\n",
        "c.py": "def «f»(): pass\n",
    }
    check(files, "f", "g")


def test_an_import_through_a_search_path_is_offered():
    files = {"app/__init__.py": "", "app/sums.py": "def «total»(): pass\n", "app/run.py": "from sums import total\n"}
    assert offered(check(files, "total", "amount")) == [("app/run.py", 1, "uncertain")]


def test_an_entry_point_follows():
    files = {
        "shop/«serve».py": "def «serve»(): pass\n",
        "pyproject.toml": '[project.scripts]\nserve = "shop.«serve»:«serve»"\n',
    }
    check(files, "serve", "start")
