import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexing.codemap.facts import Section
from tests.indexing.codemap.samples import DJANGO, EVERYTHING, EXPRESS, FASTAPI, FLASK, REACT, SPRING, SQL, map_of


def listed(files, section):
    return {fact.name: ", ".join(fact.details) for fact in map_of(files).section(section)}


@pytest.mark.parametrize(
    ("files", "tables"),
    [
        (DJANGO, {"Customer": "", "Order [orders]": "customer→Customer, total, created"}),
        (
            FASTAPI,
            {
                "Item [items]": "id, name, owner_id→users, created",
                "tags": "item_id→items, tag",
                "Hero": "team_id→team, name",
            },
        ),
        (FLASK, {"Post": "id"}),
        (SPRING, {"Order [orders]": "total, tax, lines→Line, id", "Pet [pets]": "id, owner→Owner, name"}),
        (EXPRESS, {"User [users]": "id, meta, posts", "Post": "author→User"}),
        (SQL, {"users": "id, price, name, key", "baskets": "id, user_id→users, note"}),
    ],
)
def test_tables(files, tables):
    assert listed(files, Section.TABLES) == tables


@pytest.mark.parametrize(
    ("files", "endpoints"),
    [
        (
            DJANGO,
            {
                "ANY /admin/": "admin.site.urls",
                "ANY /accounts/…": "allauth.urls",
                "ANY /shop/": "views.Home",
                "ANY /shop/year/<year>/": "views.year",
                "ANY /shop/cart/<int:id>": "views.cart",
                "REST /shop/api/orders": "views.OrderViewSet",
            },
        ),
        (
            FASTAPI,
            {
                "GET /health": "health",
                "POST ${settings.API}/v1/items": "create",
                "PUT|PATCH ${settings.API}/v1/items/{id}": "change",
            },
        ),
        (FLASK, {"GET /": "index", "GET|POST /account/login": "login", "GET /posts/<int:id>": "show"}),
        (
            SPRING,
            {
                "GET ${Paths.API}/orders": "list",
                "GET ${Paths.API}/orders/{id}": "one",
                "GET ${Paths.API}/orders/by-id/{id}": "one",
                "DELETE ${Paths.API}/orders/{id}": "remove",
                "POST /pets/{id}": "rename",
            },
        ),
        (
            EXPRESS,
            {
                "GET /health": "",
                "GET /api/users": "list",
                "PUT /api/users/:id": "controller.replace",
                "DELETE /api/users/:id": "remove",
                "POST /api/orders/new": "create",
                "POST /api/orders/create": "create",
            },
        ),
        (REACT, {}),
    ],
)
def test_endpoints_have_their_whole_path(files, endpoints):
    assert listed(files, Section.ENDPOINTS) == endpoints


def test_django_routes_that_are_included_in_a_loop_or_not_at_all():
    page = "from django.urls import path\nurlpatterns = [path('{}', view)]".format
    root = "from django import urls\nurlpatterns = [urls.path('o/', urls.include(f'{app}.urls')) for app in ('a', 'b')]"
    files = {f"{app}/urls.py": page(app) for app in "abc"} | {"settings.py": "ROOT_URLCONF = 'root'", "root.py": root}
    assert list(listed(files, Section.ENDPOINTS)) == ["ANY /o/a", "ANY /o/b", "ANY …/c"]


def test_components_hooks_and_calls():
    assert listed(REACT | EXPRESS, Section.UI) == {
        "<Cart>": "items, onPay, useTotal",
        "<Old>": "",
        "<Page>": "title",
        "useTotal()": "",
        "calls GET /api/carts/${id}": "in useTotal",
        "calls POST /api/pay": "in pay",
        "calls DELETE /api/carts/${id}": "in drop",
    }


@pytest.mark.parametrize(
    ("files", "lines"),
    [
        (
            DJANGO,
            [
                "Frameworks: Django 4.2.7; Django REST framework >=3.14",
                "ORM and migrations: Django ORM",
                "Validation: Django forms",
                "Other dependencies: psycopg",
            ],
        ),
        (
            FASTAPI,
            [
                "Runtimes: Python >=3.12",
                "Frameworks: FastAPI >=0.110",
                "ORM and migrations: SQLAlchemy 2.0.30",
                "Validation: Pydantic",
                "Tests: pytest",
            ],
        ),
        (
            SPRING,
            [
                "Runtimes: Java 21",
                "Frameworks: Spring Boot 3.2.1",
                "Mapping: MapStruct 1.5.5",
                "Validation: Bean Validation",
                "Build: Maven",
            ],
        ),
        (
            EXPRESS,
            [
                "Frameworks: Express ^4.18.2",
                "Validation: Zod 3.22.0",
                "Scripts: test `vitest run`",
                "Other dependencies: left-pad",
            ],
        ),
        (
            {
                "api/build.gradle.kts": 'id("org.springframework.boot") version "3.3.0"\napi("org.jooq:jooq:3.19.1")',
                "go.mod": "go 1.22\nrequire (\n\tgorm.io/gorm v1.25.0\n\ta.b/c v1 // indirect\n)",
                "Cargo.toml": '[dependencies]\nserde = { version = "1.0" }',
                "setup.py": 'setup(install_requires=["marshmallow[x]>=3", # not "this"\n])',
                "yarn.lock": "",
                "tests/test_cart.py": "import unittest\nclass Cart(unittest.TestCase): ...\n# import pytest",
            },
            [
                "Runtimes: Go 1.22",
                "Frameworks: Spring Boot 3.3.0 (in api/)",
                "ORM and migrations: GORM 1.25.0; jOOQ 3.19.1",
                "Mapping: marshmallow >=3; Serde 1.0",
                "Build: Cargo; Gradle (in api/); setuptools; Yarn",
                "Tests: unittest",
            ],
        ),
    ],
)
def test_toolchain(files, lines):
    assert map_of(files).toolchain_text().splitlines()[1:] == lines


def test_facts_point_at_their_lines():
    lines = {
        fact.name: EVERYTHING[fact.path].splitlines()[fact.line - 1]
        for fact in map_of(EVERYTHING).facts
        if fact.line > 1
    }
    for name, written in {
        "Django 4.2.7": "Django==4.2.7",
        "MapStruct 1.5.5": "<artifactId>mapstruct",
        "Item [items]": "class Item(",
        "User [users]": "model User",
        "baskets": "create table `carts`",
        "DELETE /api/users/:id": ".delete(remove)",
        "ANY /shop/cart/<int:id>": "views.cart",
        "calls POST /api/pay": "/api/pay",
    }.items():
        assert written in lines[name]


def test_architecture_and_key_files():
    codemap = map_of(
        DJANGO | {"site/home.py": "from shop.views import cart\n", "tests/test_cart.py": "def test(): ..."}
    )
    assert "Languages: Python\nTests: tests/\nshop/ (Selling things)\nsite/ (uses shop/)\n" in codemap.as_text()
    assert "manage.py (entry point)\n" in codemap.as_text()
    assert "shop/views.py (cart)\n" in codemap.as_text()


def test_the_most_imported_files_are_key():
    files = {f"app/part{number}.py": "from app import stripe\ndef part(): ..." for number in range(50)}
    key_files = map_of(
        files | {"app/__init__.py": "from .zebra import stripe", "app/zebra.py": "def stripe(): ..."}
    ).key_files
    assert len(key_files) == 20
    assert "app/zebra.py" in key_files


@pytest.mark.parametrize("folder", ["tests", "node_modules/x", "app/fixtures", "vendor", "examples", "web/dist"])
def test_code_that_is_not_the_product_is_left_out(folder):
    facts = map_of({f"{folder}/{path}": text for path, text in EVERYTHING.items()}).facts
    assert [fact for fact in facts if fact.group != "Tests"] == []


def test_bad_files_cost_only_their_own_facts():
    bad = {
        "a/package.json": "[1]",
        "b/package.json": '{"dependencies": {"x\\ud800\\u0000": "1"}, "engines": 3}',
        "a/pyproject.toml": "project = 3",
        "a/pom.xml": "<project",
        "a/binary.py": b"\0\xff class A(models.Model)",
        "a/deep.js": "app.get(" + "'/a' +\n" * 3000 + "'', f)",
        "a/urls.py": "from django.urls import path, include\nurlpatterns = [path('a', include('a.urls')), path()]",
        "a/loop.py": "from a.loop import B\nclass A(B, C): x = Column()\nclass C(A): ...",
    }
    codemap = map_of(SPRING | bad)
    assert set(map_of(SPRING).section(Section.TABLES)) == set(codemap.section(Section.TABLES))
    assert b"\0" not in codemap.as_text().encode()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.randoms(use_true_random=False))
def test_damaged_files_give_only_facts_with_real_places(random):
    files = {}
    for path, text in EVERYTHING.items():
        cut = random.randint(0, len(text))
        files[path] = text[:cut] + random.choice(["", "(", '"', "}", "\n@"]) + text[cut + random.randint(0, 40) :]
    for fact in map_of(files).facts:
        assert 1 <= fact.line <= files[fact.path].count("\n") + 1
