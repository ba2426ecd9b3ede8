"""The kinds of file that the gates treat specially."""

import re

from indexing.paths import PathKind, classify

_CI = re.compile(
    r"(?:^|/)\.(?:(?:github|gitea|forgejo)/(?:workflows|actions)|circleci|buildkite|woodpecker|gitlab/ci|teamcity|ci)/"
    r"|^ci/|(?:^|/)(?:Jenkinsfile[^/]*|(?:[^/]*\.gitlab-ci|\.travis|\.drone|\.woodpecker|\.?appveyor|\.cirrus"
    r"|(?:azure|bitbucket)-pipelines[^/]*|cloudbuild|buildspec)\.ya?ml)$",
    re.IGNORECASE,
)
_DEPLOYMENT = re.compile(
    r"(?:^|/)(?:(?:Docker|Container)file(?!\.(?:py|go|js|ts|rb|rs|java|md)$)[^/]*|[^/]+\.dockerfile|Procfile|Caddyfile"
    r"|(?:docker-)?compose[^/]*\.ya?ml|(?:fly|netlify|wrangler|railway)\.toml|vercel\.json|nginx\.conf|deploy\.sh"
    r"|(?:serverless|render|heroku|skaffold|kustomization|Chart|appspec|deploy|deployment)\.ya?ml)$|^app\.yaml$"
    r"|\.(?:tf|tfvars|bicep|nomad)$"
    r"|(?:^|/)(?:deploy|deployments?|k8s|kubernetes|helm|charts|terraform|ansible|infra|\.ebextensions)/"
    r".*\.(?:ya?ml|toml|conf|ini|hcl|sh|service|tpl|j2)$|^(?:deploy|k8s|infra)/.*\.json$",
    re.IGNORECASE,
)
_SETTINGS = re.compile(
    r"(?:^|/)(?:settings|config|configuration)\.(?:py|json|js|ts|rb|php|exs|xml)$|(?:^|/)settings/[^/]+\.py$|^config/"
)
_LOCK_FILE = re.compile(
    r"(?:\.lock[b]?|\.lockfile|[-.]lock\.(?:json|ya?ml|hcl)|(?:^|/)(?:go\.sum|npm-shrinkwrap\.json))$"
)
_MEMORY = re.compile(r"(?:^|/)\.ai(?:/|$)", re.IGNORECASE)


def is_ci(path: str) -> bool:
    return bool(_CI.search(path))


def is_deployment(path: str) -> bool:
    return bool(_DEPLOYMENT.search(path)) and classify(path) is not PathKind.TEST


def is_configuration(path: str) -> bool:
    kind = classify(path)
    is_settings = kind is not PathKind.TEST and bool(_SETTINGS.search(path))
    return kind is PathKind.CONFIGURATION or is_settings or is_ci(path) or is_deployment(path)


def is_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.search(path))


def is_session_log(path: str) -> bool:
    return "/.ai/sessions/" in f"/{path}"


def is_memory(path: str) -> bool:
    return bool(_MEMORY.search(path)) and not is_session_log(path)
