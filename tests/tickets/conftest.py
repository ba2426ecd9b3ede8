from tests.support.forges.fixtures import (
    gitea,  # noqa: F401
    gitea_server,  # noqa: F401
)
