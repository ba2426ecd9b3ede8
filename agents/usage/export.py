"""The operation log as CSV."""

import csv
import io
import re
from collections.abc import AsyncIterator, Iterable
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any

from django.db.models import QuerySet

from agents.gateway.models import Operation
from quad.jobs.wakeups import query_and_release

ROWS_PER_QUERY = 2000
BYTE_ORDER_MARK = "\ufeff"  # Without it, Excel does not read the file as UTF-8.

_RENAMED = {
    "id": "id",
    "time": "created_at",
    "member": "user__email",
    "ticket": "ticket_key",
    "operation_type": "activity",
    "provider": "provider_name",
    "model": "model_name",
}
_AS_STORED = (
    *("tier", "state", "input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens", "duration_ms", "cost_usd"),
    *("top_tier_cost_usd", "is_estimated", "is_recorded", "uses_credits", "routing_reason", "error"),
)
COLUMNS = _RENAMED | {name: name for name in _AS_STORED}
# Some spreadsheets begin a new cell after a semicolon or a tab, and some a new row after a quoted line break.
_BEFORE_A_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def cell(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula. An apostrophe keeps it text."""
    if isinstance(value, str):
        return _BEFORE_A_FORMULA.sub("'", value)
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    return value.isoformat(timespec="seconds") if isinstance(value, datetime) else value


def _as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(cell, row) for row in rows)
    return text.getvalue()


def _batch(operations: QuerySet[Operation]) -> tuple[str, int | None]:
    rows = list(operations.values_list(*COLUMNS.values())[:ROWS_PER_QUERY])
    return _as_csv(rows), rows[-1][0] if len(rows) == ROWS_PER_QUERY else None


async def csv_of(operations: QuerySet[Operation]) -> AsyncIterator[str]:
    """Asynchronous, because Django's ASGI handler would gather an ordinary iterator in memory first."""
    yield BYTE_ORDER_MARK + _as_csv([COLUMNS])
    remaining = operations
    while True:
        text, last_id = await query_and_release(partial(_batch, remaining))
        yield text
        if last_id is None:
            return
        remaining = operations.filter(pk__lt=last_id)
