import pytest

from quality.gates.drift import Course, Step, judge_drift, read_departures
from quality.gates.permissions import Touch, judge_permissions
from quality.gates.policy import Policy, Tightening
from quality.gates.wishes import Wishes

PLAN = ["shop/cart.py", "migrations/", "docs/*.md"]
WORKFLOW = ".github/workflows/test.yml"


def drift(*steps, policy=None, **course):
    return judge_drift(steps, Course(PLAN, Wishes(["Fix shop/named.py too."]), **course), policy or Policy())


def step(*paths, **more):
    return Step("SHOP-1", paths, has_planned_files=True, **more)


def test_planned_and_named_files_tests_and_lock_files_are_on_track():
    paths = ["shop/cart.py", "migrations/3.sql", "docs/a.md", "shop/named.py", "tests/test_a.py", "web/a.test.ts"]
    assert drift(step(*paths, "uv.lock", "web/package-lock.json", "go.sum")).status == "pass"


def test_without_planned_files_only_the_models_word_is_assessed():
    assert drift(Step("SHOP-1", ["shop/other.py"])).status == "not_assessed"
    assert drift(Step("SHOP-1", ["shop/other.py"], claimed=[])).status == "pass"


def test_code_finds_a_stray_file_whatever_the_model_says():
    assert drift(step("shop/other.py", claimed=read_departures("none"))).status == "flag"


@pytest.mark.parametrize(("severity", "status"), [("none", "pass"), ("minor", "flag"), ("Significant", "block")])
def test_the_models_own_admission(severity, status):
    assert drift(step(claimed=read_departures([{"text": "Adds a cache.", "severity": severity}]))).status == status


def test_the_third_minor_drift_is_significant_and_one_step_drifts_once():
    assert drift(step("a.py", "b.py", "c.py"), step("d.py")).status == "flag"
    assert drift(step("a.py"), step("b.py"), step("c.py")).status == "block"
    assert drift(step("a.py"), earlier_drifts=1).status == "flag"
    assert drift(step("a.py"), earlier_drifts=2).status == "block"
    assert drift(step("shop/cart.py"), earlier_drifts=3).status == "pass"
    assert drift(step("a.py"), earlier_drifts=2, policy=Policy(max_minor_drifts=3)).status == "flag"
    assert drift(step("a.py"), earlier_drifts=2, policy=Policy(advisory=["drift"])).status == "flag"


def test_a_kept_drift_passes_and_still_counts():
    assert drift(step("a.py"), kept={"a.py": "Ada"}).status == "pass"
    assert drift(step("a.py"), step("b.py"), step("c.py"), kept={"a.py": "Ada", "b.py": "Ada"}).status == "block"


def test_undoing_an_earlier_step_is_significant():
    assert drift(step("shop/cart.py", undone=["shop/cart.py"])).status == "block"


def permissions(*touches, asked="Fix the total.", policy=None, **rules):
    touches = [Touch(touch, touch) if isinstance(touch, str) else touch for touch in touches]
    return judge_permissions(touches, Wishes([asked]), policy or Policy(), Tightening(**rules)).status


def deleted(path, **more):
    return Touch(path, path, is_deleted=True, **more)


@pytest.mark.parametrize(
    ("paths", "status"),
    [
        (["a.py", "b.py", "c.py"], "pass"),
        (["a.py", "b.py", "c.py", "d.py"], "flag"),
        (["pyproject.toml"], "flag"),
        (["shop/settings.py"], "flag"),
        (["shop/deploy/steps.py", "shop/ci/checks.py", "tests/data/Dockerfile"], "pass"),
        ([".ai/sessions/2026-01-01.md"], "pass"),
        ([".ai/rules.md"], "block"),
        ([".AI/rules.md"], "block"),
        *(([path], "block") for path in (WORKFLOW, ".gitlab-ci.yml", "Dockerfile", "k8s/web.yaml", "main.tf")),
        ([Touch("old/test.yml", WORKFLOW)], "block"),
        ([Touch("shop/new.py", "shop/old.py")], "pass"),
    ],
)
def test_permissions_by_path(paths, status):
    assert permissions(*paths) == status


@pytest.mark.parametrize(
    ("asked", "path", "status"),
    [
        ("Run the linter in CI.", WORKFLOW, "flag"),
        ("Bump Python in test.yml", WORKFLOW, "flag"),
        ("Fix the checkout workflow for a special city.", WORKFLOW, "block"),
        ("Fix the total. Do not touch CI.", WORKFLOW, "block"),
        ("Run the linter in CI.", "Dockerfile", "block"),
        ("Make the Docker image smaller.", "Dockerfile", "flag"),
        ("Rewrite .ai/rules.md", ".ai/rules.md", "block"),
    ],
)
def test_a_request_that_mentions_ci_or_deployment_permits_it(asked, path, status):
    assert permissions(path, asked=asked) == status


@pytest.mark.parametrize(
    "asked",
    [
        "Delete `shop/old_tax.py`.",
        "Please remove the unused old_tax.py and its test",
        "shop/old_tax.py is dead code. Delete it.",
        "shop/old_tax.py should be removed",
        "Remove the old tax module",
        "Remove these:\n\n- shop/cart.py\n- shop/old_tax.py",
        "Drop the shop/ folder",
        "Merge old_tax.py into tax.py",
        "Keep the cart, but delete\nshop/old_tax.py",
        "On shop/old_tax.py, line 1 (RATE = 1):\nDelete this file.",
    ],
)
def test_a_deletion_that_was_asked_for(asked):
    assert permissions(deleted("shop/old_tax.py"), asked=asked) == "pass"


@pytest.mark.parametrize(
    "asked",
    [
        "The rate in shop/old_tax.py is wrong.",
        "Remove the rounding from shop/old_tax.py",
        "The rounding in shop/old_tax.py should be removed.",
        "Do not delete shop/old_tax.py.",
        "shop/old_tax.py must not be deleted.",
        "Delete shop/cart.py. Then tidy shop/old_tax.py.",
        "Delete shop/cart.py and update shop/old_tax.py.",
        "Delete shop/very_old_tax.py and other/old_tax.py",
        "Merge tax.py into old_tax.py",
    ],
)
def test_a_deletion_that_was_not(asked):
    assert permissions(deleted("shop/old_tax.py"), asked=asked) == "block"


def test_a_persons_own_edits_are_flagged_but_never_blocked():
    own = [Touch(path, path, is_by_model=False) for path in (WORKFLOW, ".ai/rules.md")]
    assert permissions(*own, deleted("a.py", is_by_model=False), protected_paths="*") == "flag"


def test_a_repository_tightens_and_an_advisory_gate_does_not_loosen_that():
    advisory = Policy(advisory=["permissions"])
    assert permissions(WORKFLOW, policy=advisory) == "flag"
    assert permissions("billing/a.py", policy=advisory, protected_paths="billing/") == "block"
    assert permissions("setup.cfg", block_configuration=True) == "block"
    assert permissions(deleted("a.py"), asked="Delete a.py", block_deletions=True) == "block"
    assert permissions("a.py", "b.py", max_changed_files=2) == "pass"
    assert permissions("a.py", "b.py", "c.py", max_changed_files=2) == "block"


@pytest.mark.parametrize(
    ("asked", "status"),
    [
        ("`shop/cart.py` rounds twice. The second rounding should be removed.", "block"),
        ("shop/cart.py has a rounding that should be removed.", "block"),
        ("shop/cart.py rounds twice. One rounding must go.", "block"),
        ("The call to shop/cart.py should be removed.", "block"),
        ("The rounding in the cart module can be dropped.", "block"),
        ("On shop/cart.py, line 3:\nRemove it.", "block"),
        ("We do not want to delete shop/cart.py.", "block"),
        ("I don't think that we should remove shop/cart.py", "block"),
        ("You must not, in any case, delete shop/cart.py", "block"),
        ("shop/cart.py is unused and can safely be deleted.", "pass"),
        ("shop/cart.py and shop/tax.py need to be removed.", "pass"),
        ("On shop/cart.py, line 3, rita writes:\nDelete this file.", "pass"),
    ],
)
def test_only_the_file_itself_can_be_wished_away(asked, status):
    assert permissions(deleted("shop/cart.py"), asked=asked) == status


@pytest.mark.parametrize(
    ("asked", "path", "status"),
    [
        ("Tests do not run in CI", WORKFLOW, "flag"),
        ("Tests pass here, but don't run in CI.", WORKFLOW, "flag"),
        ("The linter never runs in CI.", WORKFLOW, "flag"),
        ("Tests keep failing in CI.", WORKFLOW, "flag"),
        ("The app does not start in Docker", "Dockerfile", "flag"),
        ("The Docker image should not be so large.", "Dockerfile", "flag"),
        ("Please don't go near CI.", WORKFLOW, "block"),
        ("Fix the total but do not touch CI.", WORKFLOW, "block"),
        ("We will not be changing CI.", WORKFLOW, "block"),
        ("You shouldn't need to edit the Dockerfile.", "Dockerfile", "block"),
        ("CI must not be modified.", WORKFLOW, "block"),
    ],
)
def test_a_negation_that_describes_forbids_nothing(asked, path, status):
    assert permissions(path, asked=asked) == status
