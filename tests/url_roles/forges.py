from quad.models import Role

LEAST_ROLE = {
    Role.VIEWER: "gitops:builds gitops:runs gitops:pull_request_runs",
    Role.DEVELOPER: "gitops:build gitops:refresh",
    Role.MAINTAINER: "gitops:deploy gitops:webhook",
}
POSTING_NEEDS = {"gitops:builds": Role.MAINTAINER}
