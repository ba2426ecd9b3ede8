"""The kinds of file that the gates treat specially."""

import re

from gitops.path_rules import matches
from indexing.languages.paths import PathKind, classify

# Written as in .gitignore.
_CI = """
**/.github/workflows/ **/.github/actions/ **/.github/scripts/ **/.gitea/workflows/ **/.gitea/actions/
**/.forgejo/workflows/ **/.forgejo/actions/ /action.yml
*.gitlab-ci*.yml .gitlab-ci/ **/.gitlab/ci/ **/.gitlab/**/*.yml
Jenkinsfile* *.jenkinsfile .jenkins/ /jenkins/**/*.groovy /jenkins/**/*.sh
*azure-pipeline*.yml .azure-pipelines/ /azure-pipelines/ **/.azuredevops/**/*.yml .azure/ .pipelines/ .vsts*.yml
bitbucket-pipelines*.yml .circleci/ /circle.yml .travis.yml .travis/ appveyor.yml .appveyor.yml .appveyor/
.buildkite/ buildkite.yml .drone.* .woodpecker.* .woodpecker/ .cirrus.* .teamcity/ .semaphore/ .tekton/ .harness/
cloudbuild*.yml cloudbuild*.json *buildspec*.yml .codebuild/ .codecatalyst/ codefresh*.yml codeship-*.yml
bitrise.yml .bitrise/ codemagic.yml /ci_scripts/ Fastfile .build.yml .builds/ bamboo-specs/ *.gocd.yml *.gocd.json
zuul.yml .zuul.yml zuul.d/ .zuul.d/ .prow.yml .prow/ .taskcluster.yml .evergreen/ .concourse/ .buddy/ buddy.yml
.vela.yml screwdriver.yml wercker.yml shippable.yml .space.kts .goreleaser.yml .ci/ /ci/
"""
_DEPLOYMENT = """
Dockerfile* Containerfile* !dockerfile*.py !dockerfile*.go !dockerfile*.js !dockerfile*.ts !dockerfile*.rb
!dockerfile*.rs !dockerfile*.java !dockerfile*.md *.dockerfile docker-bake.* compose*.yml docker-compose*.yml
docker-stack*.yml Dockerrun.aws.json Procfile Caddyfile nginx.conf Tiltfile Capfile /config/deploy.rb /config/deploy/
fly.toml fly.*.toml netlify.toml wrangler.toml wrangler.json* railway.toml railway.json vercel.json firebase.json
render.yml heroku.yml /app.yml amplify.yml appspec.yml apprunner.yml .platform.app.yml .platform/ .upsun/ .do/ .kamal/
.ebextensions/ serverless.yml /serverless.ts /serverless.js samconfig.* cdk.json Pulumi.yml Pulumi.*.yml
skaffold.yml kustomization.yml Chart.yml helmfile*.yml deploy.yml deploy.*.yml deployment.yml deploy*.sh
*.tf *.tf.json *.tfvars *.tfvars.json *.tofu terragrunt.hcl *.bicep *.nomad *.nomad.hcl ansible.cfg
/deploy/**/*.json /k8s/**/*.json /infra/**/*.json
"""
_IN_A_DEPLOYMENT_FOLDER = re.compile(
    r"(?:^|/)\.?(?:deploy|deployments?|k8s|kube|kubernetes|kustomize|manifests|openshift|argocd|helm|charts|terraform"
    r"|cloudformation|ansible|playbooks|infra|infrastructure)/.*\.(?:ya?ml|toml|conf|ini|hcl|sh|service|tpl|j2)$",
    re.IGNORECASE,
)
_SETTINGS = re.compile(
    r"(?:^|/)(?:settings|config|configuration)\.(?:py|json|js|ts|rb|php|exs|xml)$|(?:^|/)settings/[^/]+\.py$|^config/"
)
_LOCK_FILE = re.compile(
    r"(?:\.lock[b]?|\.lockfile|[-.]lock\.(?:json|ya?ml|hcl)|(?:^|/)(?:go\.sum|npm-shrinkwrap\.json))$"
)
_MANUAL = re.compile(r"(?i)(?:^|/)(?:docs?/|readme|change(?:s|log)|news|history|release)")
_MEMORY = re.compile(r"(?:^|/)\.ai(?:/|$)", re.IGNORECASE)


def _is_among(patterns: str, path: str) -> bool:
    return matches("\n".join(patterns.split()), re.sub(r"(?i)\.yaml$", ".yml", path))


def is_ci_or_deployment(path: str) -> bool:
    """A deployment file among the tests is a fixture."""
    is_deployment = _is_among(_DEPLOYMENT, path) or bool(_IN_A_DEPLOYMENT_FOLDER.search(path))
    return _is_among(_CI, path) or (is_deployment and classify(path) is not PathKind.TEST)


def is_configuration(path: str) -> bool:
    kind = classify(path)
    is_settings = kind is not PathKind.TEST and bool(_SETTINGS.search(path))
    return kind is PathKind.CONFIGURATION or is_settings or is_ci_or_deployment(path)


def is_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.search(path))


def is_session_log(path: str) -> bool:
    return "/.ai/sessions/" in f"/{path}"


def is_memory(path: str) -> bool:
    return bool(_MEMORY.search(path)) and not is_session_log(path)


def comes_with_any_change(path: str) -> bool:
    """Tests, documents, migrations and lock files follow from the code, so they say nothing of a change's reach."""
    is_migration = bool(re.search(r"(?:^|/)(?:migrations|migrate|alembic/versions|\.changeset)/", path))
    is_document = classify(path) is PathKind.DOCS and bool(_MANUAL.search(path))
    is_companion = is_document or classify(path) is PathKind.TEST
    return is_companion or is_migration or is_lock_file(path) or is_session_log(path)
