import pytest

from indexing.languages.paths import classify

EXAMPLES = {
    "source": "shop/cart.py shop/test/client.py src/main/java/com/example/docs/Contest.java ui/latest.ts a/page.html",
    "test": "tests/a.py shop/test_cart.py cart_test.go ui/Cart.spec.tsx api/src/test/A.java Shop.Tests/A.cs test/a.js",
    "docs": "README.md docs/conf.py guide/install.rst examples/basic.js LICENSE",
    "configuration": "pyproject.toml web/package.json requirements-dev.txt .gitignore vite.config.ts Dockerfile",
    "data": "prices.csv",
    "generated": "locale/de/messages.po web/package-lock.json static/app.min.js api/cart_pb2.py Cargo.lock",
    "vendored": "web/node_modules/a/test/a.js vendor/lib/a.go",
}


@pytest.mark.parametrize(("kind", "path"), [(kind, path) for kind, paths in EXAMPLES.items() for path in paths.split()])
def test_classify(kind, path):
    assert classify(path) == kind
