"""A project whose tests need no set-up, and replies that break and mend it."""

from tests.support.remotes import BUG, FIX, SHOP
from tests.support.replies import create, diff, modify

RUNNER = """\
import os, sys
sys.path.insert(0, ".")
rows = []
for file in sorted(name for name in os.listdir("tests") if name.endswith(".py")):
    scope = {"__name__": file}
    exec(open(f"tests/{file}").read(), scope)
    for name in (name for name in scope if name.startswith("test_")):
        try:
            scope[name]()
            failure = ""
        except Exception as error:
            failure = f'<failure message="{error}"/>'
        rows.append(f'<testcase classname="tests.{file[:-3]}" name="{name}">{failure}</testcase>')
open(sys.argv[1], "w").write(f"<testsuite>{''.join(rows)}</testsuite>")
sys.exit(any("<failure" in row for row in rows))
"""
# An empty set-up command would be filled in by detection, which installs pytest.
SUITE = {"setup_command": "true", "test_command": "python3 -S -B runner.py {report}"}


def check(name, total, cost):
    body = f"    assert shipping_cost({total}) == {cost}, f'shipping costs {{shipping_cost({total})}}'\n"
    return f"from shop.shipping import shipping_cost\n\n\ndef test_{name}():\n{body}"


FILES = SHOP | {"runner.py": RUNNER, "tests/test_small.py": check("small", 10, 5)}
FIFTY = create("tests/test_fifty.py", check("fifty", 50, 0))


def charging(at_fifty, otherwise="FLAT_RATE"):
    return f"    return {at_fifty} if total >= FREE_FROM else {otherwise}"


def edit(old, new, *more, explanation="Changed the rate."):
    return diff(modify("shop/shipping.py", (old, new)), *more, explanation=explanation)


GREEN = edit(BUG, FIX, FIFTY)
RED = edit(BUG, charging(1), FIFTY, explanation="Fifty ships free.")
DIAGNOSIS = {
    "what_failed": "Orders at the free shipping threshold are charged.",
    "root_cause": "The free branch of shipping_cost returns a rate.",
    "category": "Edge case",
    "missed_pattern": "Check both sides of a shipping threshold.",
    "fix": {
        "summary": "Return zero.",
        "files": [{"path": "shop/shipping.py", "lines": [6, 6]}],
        "priority": "high",
        "estimate_minutes": 5,
        "tests": ["tests/test_fifty.py::test_fifty"],
    },
}
MENDS = edit(charging(1), FIX, explanation="Free means nothing.") | {"diagnosis": DIAGNOSIS}
