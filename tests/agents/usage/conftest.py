from decimal import Decimal

import pytest

from agents.gateway.models import Operation


@pytest.fixture
def spend(acme):
    def spend(usd, **fields):
        usual = {"organization": acme, "activity": "implement", "tier": "medium", "provider_name": "local"}
        usual |= {"model_name": "coder", "input_tokens": 1000, "output_tokens": 100, "duration_ms": 1500}
        usual["ticket_key"] = fields["ticket"].key if fields.get("ticket") else ""
        user = fields["member"].user if "member" in fields else None
        return Operation.objects.create(cost_usd=Decimal(usd), user=user, **usual | fields)

    return spend
