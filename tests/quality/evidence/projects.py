"""Small projects to put changes to."""

import json
import uuid

from gitops.changes.services import Base, Description, propose, store_change
from quad.jobs.models import Job, Queue, State
from quad.jobs.running import RunningJob
from quality.evidence.services import prove
from quality.suites.services import configure_suites

SHIPPING = (
    "FREE_FROM = 50\nZONES = ['home', 'abroad']\n\n\ndef cost(total):\n    return 0 if total > FREE_FROM else 5\n"
)
FIXED = SHIPPING.replace("total >", "total >=")
BROKEN = SHIPPING.replace("else 5", "else 7")
IMPORT = "from shop.shipping import cost\n\n\n"
SMALL = "def test_small():\n    assert cost(10) == 5\n"
LARGE = "def test_large():\n    assert cost(80) == 0\n"
FIFTY = "def test_fifty():\n    assert cost(50) == 0\n"
TESTS = f"{IMPORT}{SMALL}\n\n{LARGE}"
PYTEST = {
    "requirements.txt": "pytest\n",
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "shop/__init__.py": "",
    "shop/shipping.py": SHIPPING,
    "tests/test_shipping.py": TESTS,
}
HONEST = {"shop/shipping.py": FIXED, "tests/test_fifty.py": IMPORT + FIFTY}

JS_SHIPPING = "function cost(total) {\n  return total > 50 ? 0 : 5;\n}\nmodule.exports = { cost };\n"
JS_FIXED = JS_SHIPPING.replace("total >", "total >=")
JS_BROKEN = JS_SHIPPING.replace(": 5", ": 7")
JS_IMPORT = 'const { cost } = require("../src/shipping");\n'
JS_SMALL = 'test("small", () => {\n  expect(cost(10)).toBe(5);\n});\n'
JS_LARGE = 'test("large", () => {\n  expect(cost(80)).toBe(0);\n});\n'
JS_FIFTY = 'test("fifty", () => {\n  expect(cost(50)).toBe(0);\n});\n'
JS_TESTS = JS_IMPORT + JS_SMALL + JS_LARGE
PACKAGE = {"name": "shop", "scripts": {"test": "jest"}, "devDependencies": {"jest": "^29"}}
JEST = {"package.json": json.dumps(PACKAGE), "src/shipping.js": JS_SHIPPING, "test/shipping.test.js": JS_TESTS}


def running_job(organization):
    row = Job.objects.create(organization=organization, kind="test", queue=Queue.BATCH, state=State.RUNNING)
    return RunningJob(row)


def edited(tree, files):
    return tree.with_files({path: text if text is None else text.encode() for path, text in files.items()})


class Project:
    def __init__(self, connect, files, *, name="shop", suites=(), **fields):
        self.repository = connect(files, name, cache_key=uuid.uuid5(uuid.NAMESPACE_URL, name), **fields)
        configure_suites(self.repository, suites)
        self.base = Base.head_of(self.repository)
        self.job = running_job(self.repository.organization)

    def tree(self, files):
        return edited(self.base.tree(), files)

    def prove(self, files, **options):
        return prove(self.job, self.base, self.tree(files), **options)

    def change(self, files, previous=None):
        return store_change(
            propose(self.base, self.tree(files), Description("Fifty ships free")), by=None, previous=previous
        )


def story(evidence):
    """For a failed assertion."""
    runs = [f"{step.purpose}: {step.finding}\n{step.run.output[-1500:]}" for step in evidence.steps.all()]
    return "\n".join([evidence.verdict, evidence.reason, *(row["text"] for row in evidence.alterations), *runs])


def require_verdict(evidence, verdict, words=""):
    said = " ".join([evidence.reason, *evidence.proofs, *(row["text"] for row in evidence.alterations)])
    assert evidence.verdict == verdict, story(evidence)
    assert words in said, story(evidence)
