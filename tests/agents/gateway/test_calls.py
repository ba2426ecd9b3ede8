from decimal import Decimal

import pytest

from agents.gateway.models import Operation
from tests.support.providers.asking import asking


@pytest.mark.parametrize("stream", [False, True])
def test_reply_is_returned_and_recorded(model, teammate, stream):
    model.reply("implement", "x" * 400)
    reply = asking(teammate, stream=stream).reply
    assert reply.text == "x" * 400
    operation = Operation.objects.get()
    assert not operation.is_estimated
    assert operation.cost_usd == Decimal(len(model.calls[0].prompt) // 4 * 3 + 100 * 15) / 1_000_000
