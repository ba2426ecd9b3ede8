import pytest

from quality.gates.drift import DriftContext, Step, judge_drift, read_departures
from quality.gates.permissions import TouchedFile, judge_permissions
from quality.gates.policy import Policy, RepositoryRestrictions

PLAN = ["shop/cart.py", "migrations/", "docs/*.md"]
WORKFLOW = ".github/workflows/test.yml"


def drift(*steps, policy=None, **course):
    return judge_drift(steps, DriftContext(PLAN, **course), policy or Policy())


def step(*paths, **more):
    return Step("SHOP-1", paths, has_planned_files=True, **more)


def test_planned_files_tests_and_lock_files_are_on_track():
    paths = ["shop/cart.py", "migrations/3.sql", "docs/a.md", "tests/test_a.py", "web/a.test.ts"]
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


def permissions(*touches, policy=None, **rules):
    touches = [TouchedFile(touch, touch) if isinstance(touch, str) else touch for touch in touches]
    return judge_permissions(touches, policy or Policy(), RepositoryRestrictions(**rules)).status


def deleted(path, **more):
    return TouchedFile(path, path, is_removed=True, **more)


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
        ([TouchedFile("old/test.yml", WORKFLOW)], "block"),
        ([TouchedFile("shop/new.py", "shop/old.py")], "pass"),
    ],
)
def test_permissions_by_path(paths, status):
    assert permissions(*paths) == status


OPERATIONS = """
.github/workflows/ci.yaml .github/actions/setup/index.js .github/scripts/test.sh .gitea/workflows/a.yml action.yml
.forgejo/workflows/a.yml .gitlab-ci.yml api/.gitlab-ci.yml .gitlab/ci/test.yml .gitlab/test.gitlab-ci.yml Jenkinsfile
Jenkinsfile.release release.jenkinsfile azure-pipelines.yml .azure-pipelines/steps/test.yml bitbucket-pipelines.yml
.circleci/config.yml .travis.yml appveyor.yml .buildkite/pipeline.yml .drone.yml .drone.star .woodpecker/test.yaml
.cirrus.yml .teamcity/settings.kts .semaphore/semaphore.yml .tekton/push.yaml cloudbuild.yaml buildspec.yml bitrise.yml
codemagic.yaml .builds/alpine.yml bamboo-specs/bamboo.yml .ci/run ci/test.sh .GitHub/Workflows/A.YML
Dockerfile api/Dockerfile.prod compose.yaml docker-compose.prod.yml Procfile fly.toml vercel.json
serverless.yml app.yaml
k8s/web.yaml charts/web/values.yaml main.tf prod.tfvars Pulumi.prod.yaml config/deploy.rb scripts/deploy-prod.sh
"""


@pytest.mark.parametrize("path", OPERATIONS.split())
def test_ci_and_deployment_files_block(path):
    assert permissions(path) == "block"


@pytest.mark.parametrize(
    "path", ["shop/dockerfile.py", "composer.json", "shop/action.yml", ".github/ISSUE_TEMPLATE/bug.yml", "docs/ci.md"]
)
def test_their_namesakes_do_not(path):
    assert permissions(path) != "block"


def test_a_deletion_is_flagged():
    assert permissions(deleted("shop/old.py")) == "flag"


def test_a_persons_own_edits_are_flagged_but_never_blocked():
    own = [TouchedFile(path, path, is_by_model=False) for path in (WORKFLOW, ".ai/rules.md")]
    assert permissions(*own, deleted("a.py", is_by_model=False), protected_paths="*") == "flag"


def test_a_repository_tightens_and_an_advisory_gate_does_not_loosen_that():
    advisory = Policy(advisory=["permissions"])
    assert permissions(WORKFLOW, policy=advisory) == "flag"
    assert permissions("billing/a.py", policy=advisory, protected_paths="billing/") == "block"
    assert permissions("setup.cfg", block_configuration=True) == "block"
    assert permissions(deleted("a.py"), block_deletions=True) == "block"
    assert permissions("a.py", "b.py", max_changed_files=2) == "pass"
    assert permissions("a.py", "b.py", "c.py", max_changed_files=2) == "block"
