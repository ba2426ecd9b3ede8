from tests.support.forges.fixtures import (
    connect_hosted,  # noqa: F401
    gitea,  # noqa: F401
    gitea_server,  # noqa: F401
    github,  # noqa: F401
    gitlab,  # noqa: F401
    hosted,  # noqa: F401
)
