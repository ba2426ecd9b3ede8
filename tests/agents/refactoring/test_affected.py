import pytest

from agents.refactoring.affected_files import survey_subjects
from agents.refactoring.subjects import Subjects, read_subjects
from indexing.rename import Codebase

PATHS = ["shop/cart.py", "shop/billing/tax.py", "shop/billing/rates.py", "shop/core/money.py", "docs/a.md"]
DEFINED = {
    "Cart": ["shop/cart.py"],
    "Cart.total": ["shop/cart.py"],
    "total": ["shop/cart.py"],
    "add": ["shop/cart.py"],
    "currency": ["shop/core/money.py"],
}


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("Extract an interface from Cart.", Subjects(["Cart"], [], [])),
        ("Add a currency to Cart#total", Subjects(["Cart#total"], [], [])),
        ("Give total in Cart a currency", Subjects(["Cart", "total"], [], [])),
        ("add a parameter to total", Subjects(["total"], [], [])),
        ("Inline `add`", Subjects(["add"], [], [])),
        ("Move shop.billing to shop.core", Subjects([], ["shop/billing"], [])),
        ("Move the billing package under shop/core/", Subjects([], ["shop/billing"], [])),
        ("Merge tax.py into shop/core/money.py", Subjects([], ["shop/billing/tax.py"], ["shop/core/money.py"])),
        ("Add a logger to shop/cart.py", Subjects([], ["shop/cart.py"], [])),
        ("Make it nicer, ../../etc // ::", Subjects([], [], [])),
    ],
)
def test_what_an_instruction_is_about(instruction, expected):
    assert read_subjects(instruction, PATHS, lambda name: DEFINED.get(name, [])) == expected


def affected(files, subjects):
    codebase = Codebase({path: text.encode() for path, text in files.items()})
    return {file.path: file.reasons for file in survey_subjects(codebase, subjects).files}


def test_a_package_with_all_that_refers_to_it():
    files = {
        "shop/__init__.py": "",
        "shop/billing/__init__.py": "",
        "shop/billing/tax.py": "RATE = 1\n",
        "shop/a.py": "from .billing import tax\n",
        "shop/b.py": "billing = 'address'\n",
        "setup.cfg": "packages = shop.billing\n",
        "docs/a.md": "See shop/billing/tax.py.\n",
        "docs/b.md": "We do billing.\n",
    }
    assert affected(files, Subjects([], ["shop/billing"], [])) == {
        "shop/billing/__init__.py": ["in shop/billing/"],
        "shop/billing/tax.py": ["in shop/billing/"],
        **{path: ["refers to shop/billing"] for path in ("docs/a.md", "setup.cfg", "shop/a.py")},
    }


def test_a_method_without_the_users_of_its_namesakes():
    files = {
        "a.py": "class Cart:\n    def total(self): pass\n",
        "b.py": "class Order:\n    def total(self): pass\nOrder().total()\n",
        "c.py": "def f(unknown):\n    return unknown.total()\n",
    }
    assert list(affected(files, Subjects(["Cart.total"], [], []))) == ["a.py", "c.py"]
