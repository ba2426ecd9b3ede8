import codecs

import pytest

from indexing.rename import Codebase, Rename, apply_rename, plan_rename
from indexing.rename.moves import restyled
from quad.core.errors import Conflict, InvalidInput, NotFound
from tests.indexing.rename.marked import check, plan

TWO = {
    "a/cart.py": "class Cart:\n    def total(self): pass\n",
    "b/order.py": "class Order:\n    def total(self): pass\n",
}


def test_unrelated_definitions_are_a_question():
    with pytest.raises(Conflict) as asked:
        plan(TWO, "total", "amount")
    assert asked.value.details["candidates"] == [
        {"name": "Cart.total", "kind": "method", "path": "a/cart.py", "line": 2},
        {"name": "Order.total", "kind": "method", "path": "b/order.py", "line": 2},
    ]


@pytest.mark.parametrize(
    ("old", "path"),
    [("Order.total", ""), ("b.order.Order.total", ""), ("total", "b/order.py"), ("total", "b/order.py:2")],
)
def test_a_path_or_a_qualified_name_answers_it(old, path):
    assert [match.path for match in plan(TWO, old, "amount", path=path).matches] == ["b/order.py"]


@pytest.mark.parametrize("old", ["Total", "Invoice.total", "self", "", "."])
def test_a_name_that_nothing_has(old):
    with pytest.raises(NotFound):
        plan(TWO, old, "amount")


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "def old(): pass\ndef new(): pass\n"},
        {"a.py": "def old(): pass\n", "b.py": "from a import old\nfrom lib import new\n"},
        {"a.py": "def old(): pass\ndef f(new): return old()\n"},
        {"a.py": "def old(): pass\nnew()\n"},
        {"a.py": "class A:\n    def old(self): pass\nclass B(A):\n    def new(self): pass\n"},
        {"a.py": "class A:\n    def __init__(self): self.new = 1\nclass B(A):\n    def old(self): pass\n"},
        {"a.go": "package a\nfunc old() {}\n", "b.go": "package a\nfunc new() {}\n"},
    ],
    ids=["module", "importer", "parameter", "built-in", "heir", "field", "package"],
)
def test_a_name_that_is_taken(files):
    with pytest.raises(Conflict, match="The name new is taken"):
        plan(files, "old", "new")


def test_a_name_that_is_only_used_elsewhere_is_free():
    check({"a.py": "def «old»(): pass\ndef f(new): return new\n", "b.py": "def new(): pass\n"}, "old", "new")


@pytest.mark.parametrize(
    ("files", "old", "new", "cause"),
    [
        (TWO, "Cart", "Cart", "same as the old"),
        *((TWO, "Cart", new, "cannot be a name") for new in ("class", "2x", "a b", "a.b", "", "a\n")),
        ({"a.py": "class A:\n    def __len__(self): pass\n"}, "__len__", "size", "language itself"),
        ({"a.jsx": "function Row() {}\nconst a = <Row />;\n"}, "Row", "line", "JSX component"),
        (
            {
                "go.mod": "module m\n",
                "a/a.go": "package a\nfunc F() {}",
                "b.go": 'package b\nimport "m/a"\nvar x = a.F',
            },
            "F",
            "g",
            "another package",
        ),
    ],
)
def test_a_name_that_cannot_work(files, old, new, cause):
    with pytest.raises(InvalidInput, match=cause):
        plan(files, old, new)


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "class A(Model):\n    def save(self): super().save()\n"},
        {"A.java": "class A implements Store { @Override public void save() {} }"},
        {"src/lib.rs": "struct A;\nimpl lib::Store for A { fn save(&self) {} }"},
    ],
)
def test_an_override_of_a_library_is_refused(files):
    with pytest.raises(Conflict, match="outside the repository"):
        plan(files, "save", "keep")


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        ("HTTPCart", "WebBasket"),
        ("http_cart", "web_basket"),
        ("http-cart", "web-basket"),
        ("httpcart", "webbasket"),
        ("httpCart", "webBasket"),
        ("http_carts", ""),
    ],
)
def test_a_file_keeps_its_case_convention(stem, expected):
    assert restyled(stem, "HTTPCart", "WebBasket", "script") == expected


@pytest.mark.parametrize(
    "other", [{"basket.py": ""}, {"Basket/x.py": ""}, {"b.py": "import cart\ndef f(basket): return cart.«Cart»\n"}]
)
def test_a_file_stays_when_its_new_name_is_in_the_way(other):
    [note] = check({"cart.py": "class «Cart»: pass\n"} | other, "Cart", "Basket").notes
    assert note.startswith("cart.py keeps its name")


def test_a_file_stays_when_asked_to_or_when_tools_know_its_name():
    check({"cart.py": "class «Cart»: pass\n"}, "Cart", "Basket", moves_files=False)
    check({"main.py": "def «main»(): pass\n"}, "main", "run")


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (b"", "cp1252")],
)
def test_encodings_and_line_endings_are_kept(mark, encoding):
    text = '// café\r\nclass Cart { string é = "é"; Cart() {}\n}'
    codebase = Codebase({"a.cs": mark + text.encode(encoding)})
    files = apply_rename(codebase, plan_rename(codebase, Rename("Cart", "Basket")).matches, {})
    assert files == {"a.cs": mark + text.replace("Cart", "Basket").encode(encoding)}


def test_a_name_that_the_encoding_cannot_hold():
    codebase = Codebase({"a.py": b"# coding: latin-1\nclass Cart: pass\n"})
    with pytest.raises(InvalidInput, match="cannot hold the new name"):
        apply_rename(codebase, plan_rename(codebase, Rename("Cart", "Корзина")).matches, {})
