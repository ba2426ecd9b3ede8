import pytest

from indexing.store.services import update_index
from tests.support.remotes import SHOP, Remote

STORE = SHOP | {
    "shop/cart.py": (
        "from shop.tax import with_tax\n\n\nclass Cart:\n"
        "    def total(self):\n        return with_tax(sum(self.prices))\n"
    ),
    "web/getUserById.js": "export function getUserById(id) {\n  throw new Error('No such customer was found');\n}\n",
    "tests/test_shipping.py": (
        "from shop.shipping import shipping_cost\n\n\ndef test_shipping_cost():\n    assert shipping_cost(10) == 5\n"
    ),
    "docs/shipping.md": "# Shipping\n\nThe shipping cost is a flat rate. Parcels leave on Mondays.\n",
}


@pytest.fixture
def store_remote(tmp_path):
    return Remote(tmp_path / "store", STORE)


@pytest.fixture
def indexed(connect):
    """Connect and index a repository of these files, or this remote."""

    def indexed(source, name="store", **fields):
        repository = connect(source, name, **fields)
        update_index(repository)
        return repository

    return indexed


@pytest.fixture
def store(indexed, store_remote):
    return indexed(store_remote)
