from hypothesis import given, settings
from hypothesis import strategies as st

from gitops.mirrors.mirror import Mirror
from indexing.languages.tokens import count_tokens
from indexing.search.context import select_context
from tests.indexing.conftest import STORE


def functions(prefix, count):
    body = "".join(f"    step_{step} = work(step_{step - 1})\n" for step in range(1, 12))
    return "".join(f"def {prefix}_{number}(step_0):\n{body}    return step_11\n\n\n" for number in range(count))


REFUND = "def refund_order(order):\n    amount = order.paid\n" + "    amount -= fee()\n" * 20 + "    return amount\n"
LARGE = STORE | {
    "shop/orders.py": functions("before", 40) + REFUND + "\n\n" + functions("after", 40),
    "shop/reports.py": functions("report", 80),
    "tests/test_orders.py": "import shop.orders\n\n\ndef test_refund():\n    assert refund_order(paid) == 1\n",
}


def text_of(context, path):
    return "".join(excerpt.text for excerpt in context.excerpts if excerpt.path == path)


def test_a_small_repository_is_sent_whole_with_the_best_file_first(store):
    context = select_context(store, "Fifty ships free\nshipping_cost(50) returns 5", budget_tokens=8000)
    assert context.excerpts[0].path == "shop/shipping.py"
    for path in ("shop/shipping.py", "shop/cart.py", "tests/test_shipping.py"):
        assert text_of(context, path) == STORE[path]


def test_a_ticket_for_something_new_still_sees_the_code_and_a_test(store):
    context = select_context(store, "Gift vouchers", budget_tokens=8000)
    assert {"shop/cart.py", "tests/test_shipping.py"} <= {excerpt.path for excerpt in context.excerpts}


def test_a_large_file_gives_the_whole_definition_and_an_example_test(indexed):
    context = select_context(indexed(LARGE), "Refunds subtract the fee too often", budget_tokens=1000)
    assert REFUND in context.excerpts[0].text
    assert "def test_refund" in text_of(context, "tests/test_orders.py")
    assert context.tokens <= 1000 < count_tokens(LARGE["shop/orders.py"]) < context.baseline_tokens


def test_part_of_a_long_class_comes_with_its_heading(indexed):
    methods = "".join(f"    {line}\n" for line in LARGE["shop/orders.py"].splitlines())
    repository = indexed({"desk.py": f"{functions('other', 3)}@register\nclass Desk:\n{methods}"})
    context = select_context(repository, "refund fee", budget_tokens=180)
    assert "def refund_order" in text_of(context, "desk.py")
    assert "class Desk:\n" in text_of(context, "desk.py")


def test_named_files_are_there_however_little_they_match(indexed):
    repository = indexed(LARGE | {"package-lock.json": '{"lockfileVersion": 3}\n', "logo.png": b"\0"})
    query = "Refunds subtract the fee too often\nSee also reports.py, package-lock.json and logo.png."
    context = select_context(repository, query, budget_tokens=1000, named_paths=["README.md", "no/such.py", ""])
    assert text_of(context, "README.md") == "# Shop\n"
    assert text_of(context, "shop/reports.py")
    assert text_of(context, "package-lock.json")
    assert not text_of(context, "logo.png")


def test_files_that_must_never_be_sent_are_not_even_when_named(indexed):
    files = STORE | {".env": "SHIPPING_KEY=1\n", "vendor/a.key": "shipping\n"}
    repository = indexed(files, never_send=".env\n*.key\nshop/shipping.py\ntests/")
    context = select_context(repository, "shipping .env vendor/a.key", budget_tokens=8000, named_paths=[".env"])
    sent = {excerpt.path for excerpt in context.excerpts}
    assert "docs/shipping.md" in sent
    assert not sent & {".env", "vendor/a.key", "shop/shipping.py", "tests/test_shipping.py"}


def test_it_shows_the_tree_that_is_being_worked_on(store):
    tree = Mirror(store).tree(store.head_commit).with_files({"shop/tax.py": b"RATE = 0.25\n", "shop/cart.py": None})
    context = select_context(store, "tax in shop/cart.py", budget_tokens=8000, tree=tree)
    assert (text_of(context, "shop/tax.py"), text_of(context, "shop/cart.py")) == ("RATE = 0.25\n", "")


def test_excerpts_are_exact_apart_and_within_any_budget(indexed):
    repository = indexed(LARGE)
    words = st.sampled_from(["refund", "report_7", "shop/orders.py:300", "tax.py", "step", "Cart", "\n", "nothing"])

    @settings(derandomize=True, deadline=None, max_examples=30)
    @given(st.lists(words, max_size=5).map(" ".join), st.integers(1, 3000))
    def check(query, budget):
        context = select_context(repository, query, budget_tokens=budget)
        assert context.tokens == sum(count_tokens(excerpt.text) for excerpt in context.excerpts) <= budget
        assert context.excerpts or budget < 20
        shown = [(each.path, line) for each in context.excerpts for line in range(each.start_line, each.end_line + 1)]
        assert len(shown) == len(set(shown))
        for each in context.excerpts:
            assert each.text == "".join(LARGE[each.path].splitlines(True)[each.start_line - 1 : each.end_line])

    check()
