import pytest

from quad.errors import QuadError


def test_connecting_names_what_is_missing(gitea, gitea_server, connect_hosted):
    with pytest.raises(QuadError, match="lacks the write:repository scope"):
        connect_hosted(gitea, new_token=gitea_server.new_token("read:repository"))
    with pytest.raises(QuadError, match="read:repository"):
        connect_hosted(gitea, new_token=gitea_server.new_token("read:user"))

    reader = gitea_server.new_user()
    gitea.api("PUT", f"/collaborators/{reader}", permission="read")
    with pytest.raises(QuadError, match="lacks an account with write access"):
        connect_hosted(gitea, new_token=gitea_server.new_token("write:repository", user=reader))
    assert gitea.api("GET", "/pulls?state=all") == []

    gitea.api("PATCH", has_pull_requests=False)
    with pytest.raises(QuadError, match="turned off"):
        connect_hosted(gitea)
