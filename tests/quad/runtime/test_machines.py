"""Machines that share nothing but PostgreSQL and the key."""

import pytest
from django.db import connection

from tests.support.instance import Instance
from tests.support.remotes import FIX
from tests.support.replies import APPROVE
from tests.support.team import team_on

pytestmark = pytest.mark.slow


def test_a_change_generated_on_one_machine_is_approved_on_another(transactional_db):
    database = connection.settings_dict
    url = f"postgres://quad@{database['HOST'].replace('/', '%2F')}/{database['NAME']}"
    web, first, second = machines = [Instance() for _ in range(3)]
    for machine in machines:
        machine.env |= {"DATABASE_URL": url, "QUAD_SECRET_KEY": "one key, which every machine is given"}

    with team_on(web) as team, web.running("web", "--port", web.port):
        with first.running("workers"):
            first.wait_for("workers are running")
            proposed = team.propose()
        with second.running("workers"):
            second.wait_for("workers are running")
            approved = team.call(APPROVE, message_id=proposed, create_pr=True)
            assert team.request("/healthz").status_code == 200
        assert FIX.encode() in team.github.remote.read("shop/shipping.py", approved["branch"])
        assert len(team.github.pulls) == len(team.model.calls_to("implement")) == 1
    assert not any((machine.home / "database").exists() for machine in machines)
