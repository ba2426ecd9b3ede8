"""A small project, and what a model might say about it."""

from tests.agents.loop.shop import RUNNER
from tests.support.remotes import SHOP

CART = '''from shop.tax import with_tax


def total(prices):
    return sum(with_tax(price) for price in prices)


def cheapest(prices):
    """The lowest price, or None."""
    raise NotImplementedError


def can_ship(paid, in_stock):
    if paid and in_stock:
        return True
    elif paid and not in_stock:
        return True
    else:
        return False
'''
FILES = SHOP | {
    "requirements.txt": "pytest==9.0\n",
    "runner.py": RUNNER,
    "shop/cart.py": CART,
    "tests/test_tax.py": "from shop.tax import with_tax\n\n\ndef test_adds_a_fifth():\n    assert with_tax(10) == 12\n",
}
TESTS = "def test_totals_with_tax():\n    assert total([10, 20]) == 36\n"
TEST_FILE = f"from shop.cart import total\n\n\n{TESTS}"
DOCUMENTED = CART.replace("def total(prices):\n", 'def total(prices):\n    """The sum, with tax."""\n')


def fenced(code):
    return f"Here you are:\n```python\n{code}```\n"
