from tests.support.forges.fixtures import connect_hosted, gitea, gitea_server, github, hosted  # noqa: F401
