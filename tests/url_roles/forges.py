from gitops.models import Repository
from quad.models import Role

MIN_ROLE = {
    Role.VIEWER: "gitops:builds gitops:runs gitops:pull_request_runs",
    Role.DEVELOPER: "gitops:build gitops:refresh gitops:close_pull_request gitops:reopen_pull_request",
    Role.MAINTAINER: "gitops:deploy gitops:webhook",
}
POSTING_NEEDS = {"gitops:builds": Role.MAINTAINER}


def on_a_forge(**fields):
    """Only a job would call the forge, and none is run."""

    def prepare(scene):
        workflows = {"build_workflow": "build.yml", "deploy_workflow": "deploy.yml", "environments": "dev"}
        Repository.objects.update(forge="gitea", url="http://127.0.0.1:9/acme/shop.git", **workflows)
        return fields

    return prepare


REQUESTS = {"gitops:build": on_a_forge(branch="main"), "gitops:deploy": on_a_forge(branch="main", environment="dev")}
