"""Schemathesis sends a whole QUAD what its OpenAPI description allows, and what it forbids."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.database import migrated
from tests.support.instance import Instance
from tests.support.team import team_on

pytestmark = pytest.mark.slow

EXAMPLES = 25
# A model's nonsense is a 422, and a provider's or a forge's failure a 502.
FAULTS = range(500, 502)


def real_names(team):
    """Random names stop at the first 404, so half of the requests get names that exist."""
    key, message = team.new_ticket(), team.propose()
    return {"repository": "shop", "ticket_id": key, "key": key, "message_id": message, "number": 1}


def fuzz(team, operation, mode, names, faults):
    @settings(max_examples=EXAMPLES, derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
    @given(operation.as_strategy(generation_mode=mode), st.booleans())
    def send(case, with_real_names):
        for part in (case.body, case.query, case.path_parameters):
            if with_real_names and isinstance(part, dict):
                part |= {name: names[name] for name in part.keys() & names.keys()}
        answer = case.call(headers={"Authorization": f"Bearer {team.token}"}, timeout=300)
        faults["requests"] += 1
        if answer.status_code in FAULTS:
            faults[operation.label] = case.as_curl_command()

    send()


def test_no_request_is_a_server_error():
    quad = migrated(Instance())
    quad.env["QUAD_MAX_API_CALLS_PER_MINUTE"] = "1000000"
    with team_on(quad) as team, quad.up():
        team.open_pull_request()
        names, found = real_names(team), {"requests": 0}
        operations = [one.ok() for one in schemathesis.openapi.from_url(f"{quad.url}/api/schema").get_all_operations()]
        operations.sort(key=lambda operation: operation.method == "delete")  # Or the real names would be gone.
        for operation in operations:
            fuzz(team, operation, schemathesis.GenerationMode.POSITIVE, names, found)
            if operation.body:
                fuzz(team, operation, schemathesis.GenerationMode.NEGATIVE, names, found)
    print(f"{(requests := found.pop('requests'))} requests to {len(operations)} calls")
    assert requests > len(operations)
    assert not found, quad.log.read_text()[-20_000:]
