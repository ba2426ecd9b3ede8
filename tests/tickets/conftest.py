from tests.support.forges.fixtures import gitea, gitea_server  # noqa: F401
