import pytest

from tests.support.remotes import Remote

STORE = {
    "shop/__init__.py": "",
    "shop/cart.py": "class Cart:\n    def total(self):\n        return 0\n",
    "shop/order.py": "class Order:\n    def total(self):\n        return 1\n",
    "shop/views.py": "from .cart import Cart\n\n\ndef show():\n    return Cart().total()  # An empty Cart.\n",
    "tests/test_views.py": "from shop.cart import Cart\n\n\ndef test_empty():\n    assert Cart().total() == 0\n",
    "app.yaml": "model: shop.cart.Cart\n",
    "README.md": "# Shop\n\nStart from `Cart`, in shop/cart.py.\n",
    ".env": "KIND=Cart\n",
}


@pytest.fixture
def remote(tmp_path):
    return Remote(tmp_path / "shop", STORE, executable=["shop/cart.py"])


@pytest.fixture
def repository(repository):
    """With a suite that needs nothing installed."""
    repository.suite_settings.create(setup_command="true", test_command="true")
    return repository
